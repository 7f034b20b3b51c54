"""The HTTP addresses that options give, and the proxies that lead to them."""

from urllib.request import getproxies, proxy_bypass

from urllib3.util import Url, parse_url

from pressrun.model.errors import ConfigurationError


def http_url(text: str, option: str) -> Url:
    """Parse a URL. A refusal does not repeat the text, any part of which may be a secret."""
    try:
        url = parse_url(text)
    except ValueError:
        url = Url()
    if url.scheme not in ("http", "https") or not url.host or url.port == 0:
        raise ConfigurationError(f"{option} must be an http:// or https:// URL")
    return url


def proxy_for(url: Url) -> Url | None:
    """The proxy that HTTP_PROXY or HTTPS_PROXY names for this URL, unless NO_PROXY exempts its host."""
    proxy = getproxies().get(str(url.scheme))
    if not proxy or proxy_bypass(str(url.netloc)):
        return None
    return http_url(proxy if "://" in proxy else f"http://{proxy}", f"{url.scheme}_proxy".upper())
