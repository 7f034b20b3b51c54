"""Where a line may break. These are LibreOffice's rules, which differ from Unicode's after a slash."""

import re

_BREAKS_AFTER = r"\-!?\\|\u2013—…\u2010"
_CLOSING = r")\]},.:;!?"
_OPENING = r"(\[{„¿¡"
_SIGNS = r"$+£€¥\u2212±"
_QUOTES = "\"'«»\u2018\u2019“”"
_GLUE = "\xa0\u2011\u202f"
_OPPORTUNITY = re.compile(
    rf"(?<= )(?<![{_OPENING}] )(?![ {_CLOSING}])"
    rf"|(?<=[{_BREAKS_AFTER}])(?![ /\-\\|\u2013…\u2010{_CLOSING}{_QUOTES}{_GLUE}])(?!(?<=—)—)"
    rf"|(?<=[%)\]}},.:;{_SIGNS}])(?=[%{_SIGNS}{_OPENING}])"
    rf"|(?<=[^\W\d]|[&*#@=<>~^§°©®·•™])(?=[%—])"
    r"|(?<=[\t\n\ufffc])|(?=[\t\n\ufffc])"
)
# Most text has none of the marks that those rules name, and is split several times faster.
_UNUSUAL = re.compile(rf"[\t\n\ufffc%{_BREAKS_AFTER}{_SIGNS}{_OPENING}]| [{_CLOSING}]|^ ")
_AFTER_SLASH = re.compile(rf"(?<=/)(?=[^\d/\- {_CLOSING}{_QUOTES}{_GLUE}])")
_WORD = re.compile("[^ ]+ *")


def pieces(text: str) -> list[str]:
    """The stretches that stay on one line, each with its trailing spaces. A tab or a break stands alone."""
    if _UNUSUAL.search(text):
        return [*filter(None, _OPPORTUNITY.split(text))]
    return _WORD.findall(text)


def last_slash(text: str) -> int:
    """The last place after a slash at which Unicode would break the text, or 0."""
    return max((match.start() for match in _AFTER_SLASH.finditer(text)), default=0)


def may_break(before: str, after: str) -> bool:
    before = before[-2:]
    return bool(_OPPORTUNITY.match(before + after[:1], len(before)))
