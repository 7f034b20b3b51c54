"""URLs as they may be printed and stored."""

import re
from urllib.parse import unquote

from pressrun.model.origins import digest_of

# libpq's parameters that hold no secret. A stored URL needs them to connect again.
_HARMLESS = r"""
    host | hostaddr | port | dbname | user | passfile | service | servicefile | options | replication
  | (fallback_)?application_name | client_encoding | connect_timeout | tcp_user_timeout | keepalives\w*
  | ssl(?!password)\w* | require_auth | requirepeer | requiressl | channel_binding | krbsrvname | gss\w+
  | target_session_attrs | load_balance_hosts | m(in|ax)_protocol_version | oauth_(issuer|client_id|scope)
"""
_HARMLESS_PARAMETER = re.compile(f"({_HARMLESS})=", re.VERBOSE)
_POSTGRES_QUERY = re.compile(rf"\?({_HARMLESS} | (ssl)?password | oauth_\w+ | scram_\w+)=", re.VERBOSE)
_ANY_QUERY = re.compile(r"\?")
_HOST = r"(\[[^]/@]*\]|[^:/@?,\[]*)(:\d*)?"
_LOCATION = re.compile(rf"{_HOST}(,{_HOST})*(/.*)?", re.DOTALL)
# Here the @ is in the path: the text before it is surely a host, and that after it is not.
_AT_IN_PATH = re.compile(r"[^:/@]*/.*|(localhost|[\w-]+(\.[\w-]+)+|\[[\w:]+\]):\d+/[^:@]*@[\w-]*", re.DOTALL)
_PASSWORD_KEYWORD = re.compile(r"(^|\s)(ssl)?password\s*=\s*('(\\.|[^'\\])*'?|(\\.|\S)*)")


def without_secrets(url: str) -> str:
    """The address without its password. Text that is no address stays as it is.

    A PostgreSQL URL keeps its user, and every parameter that is no secret. Any other loses its user and its
    query too, since either may be a token. Where a password's end is in doubt, more is left out.
    """
    scheme, separator, rest = url.partition("://")
    if not separator or "=" in scheme:
        return _PASSWORD_KEYWORD.sub("", url)
    if scheme.lower().endswith(("file", "sqlite")):
        return url
    is_postgres = "postgres" in scheme.lower()
    user, rest = _split_off_user(rest, _POSTGRES_QUERY if is_postgres else _ANY_QUERY)
    if not is_postgres:
        return f"{scheme}://{re.split('[?#&]', rest)[0]}"
    location, _, query = rest.partition("?")
    location = re.split(r"&\w+=", location)[0]  # The rest of a query whose start went with the password.
    kept = "&".join(each for each in query.split("&") if _HARMLESS_PARAMETER.match(unquote(each)))
    return f"{scheme}://{user}{location}{'?' if kept else ''}{kept}"


def _split_off_user(rest: str, query_start: re.Pattern[str]) -> tuple[str, str]:
    """The user with its @, and what follows. People leave an @, a / or a ? in a password unescaped."""
    starts = (found.start() for found in query_start.finditer(rest))
    end = next((at for at in starts if _LOCATION.fullmatch(rest[:at].rpartition("@")[2])), len(rest))
    if "@" not in rest[:end] or _AT_IN_PATH.fullmatch(rest[:end]):
        return "", rest
    at = rest.rindex("@", 0, end)
    return re.split("[:?]", rest[:at])[0] + "@", rest[at + 1 :]


def is_plain(url: str) -> bool:
    """Whether it has neither a user nor a query, in either of which any text may be a secret."""
    return "@" not in url and "?" not in url


def endpoint_of(url: str) -> str:
    """A digest of a webhook's URL without its credentials and query. Format 1 named receivers by it."""
    return digest_of("receiver", ascii(re.sub(r"(?<=://)[^/]*@", "", url.partition("?")[0]).rstrip("/")))


def receiver_of(url: str) -> str:
    """A digest that names a webhook's receiver in the state: its endpoint and its query."""
    return digest_of(endpoint_of(url), ascii(url.partition("?")[2]))
