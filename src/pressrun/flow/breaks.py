"""Where a line may break. These are LibreOffice's rules, which differ from Unicode's after a slash."""

import re
from itertools import chain

from pressrun.flow.memo import VOCABULARY, Memo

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
# Those rules are slow. Only a word with one of these marks needs them, or a text in which a space holds.
_MARK = re.compile(rf"[\t\n\ufffc%{_BREAKS_AFTER}{_SIGNS}{_OPENING}]")
_HOLDS_A_SPACE = re.compile(rf"^[ {_CLOSING}]|[{_OPENING}] \Z")
_AFTER_SLASH = re.compile(rf"(?<=/)(?=[^\d/\- {_CLOSING}{_QUOTES}{_GLUE}])")


def pieces(text: str) -> list[str]:
    """The stretches that stay on one line, each with its trailing spaces. A tab or a break stands alone."""
    *words, last = text.split(" ")
    found = [*chain.from_iterable(map(_spaced_words.__getitem__, words)), *_last_words[last]]
    return found if all(found) else _split(text)


def _split(text: str) -> list[str]:
    return [*filter(None, _OPPORTUNITY.split(text))]


def _split_word(word: str) -> list[str]:
    """It gives an empty piece if the word's neighbours matter."""
    if _HOLDS_A_SPACE.search(word):
        return [""]
    return _split(word) if not word or _MARK.search(word) else [word]


_spaced_words: Memo[str, list[str]] = Memo(lambda word: _split_word(word + " "), VOCABULARY)
_last_words = Memo(_split_word, VOCABULARY)


def last_slash(text: str) -> int:
    """The last place after a slash at which Unicode would break the text, or 0."""
    return max((match.start() for match in _AFTER_SLASH.finditer(text)), default=0)


def may_break(before: str, after: str) -> bool:
    before = before[-2:]
    return bool(_OPPORTUNITY.match(before + after[:1], len(before)))
