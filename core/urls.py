"""When two addresses are one page, and one site."""

from ipaddress import ip_address
from urllib.parse import unquote, urlsplit, urlunsplit

_TRACKING = ("utm_", "fbclid=", "gclid=", "phpsessid=", "jsessionid=")
_DEFAULT_PORTS = {"http": 80, "https": 443}


def clean_url(url: str) -> str | None:
    """Without its fragment and tracking parameters. None unless it is a plain http(s) address."""
    try:
        parts = urlsplit(url.strip())
        host, port = parts.hostname, parts.port
    except ValueError:
        return None
    if parts.scheme not in _DEFAULT_PORTS or not host or "@" in parts.netloc:
        return None
    host = f"[{host}]" if ":" in host else host
    if port not in (None, _DEFAULT_PORTS[parts.scheme]):
        host = f"{host}:{port}"
    query = "&".join(p for p in parts.query.split("&") if not p.lower().startswith(_TRACKING))
    return urlunsplit((parts.scheme, host, parts.path or "/", query, ""))


def site_of(url: str) -> str | None:
    """The host without `www.`, and with its port if that is unusual."""
    cleaned = clean_url(url)
    return cleaned and urlsplit(cleaned).netloc.removeprefix("www.")


def page_key(url: str) -> str:
    """Equal for addresses that differ in scheme, `www.`, escapes or a last slash."""
    if (cleaned := clean_url(url)) is None:
        return url
    parts = urlsplit(cleaned)
    place = parts.netloc.removeprefix("www.") + parts.path.rstrip("/")
    return unquote(f"{place}?{parts.query}" if parts.query else place, errors="backslashreplace")


def domains_of(url: str) -> set[str]:
    """Its site, and each domain that its host is under."""
    if (site := site_of(url)) is None:
        return set()
    labels = (urlsplit(f"//{site}").hostname or "").split(".")
    return {site, *(".".join(labels[start:]) for start in range(len(labels) - 1))}


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_exposed(url: str) -> bool:
    """Whether a secret sent there would cross a network in the clear."""
    parts = urlsplit(url)
    return parts.scheme != "https" and not is_loopback(parts.hostname)
