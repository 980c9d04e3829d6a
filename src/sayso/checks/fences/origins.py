"""Origins. One parser serves the fence and the request, so the two cannot disagree on where a URL leads."""

from typing import NamedTuple

_DEFAULT_PORTS = {"http": 80, "https": 443}


class Origin(NamedTuple):
    scheme: str
    host: str  # lower case, in ASCII; an IPv6 address keeps its brackets
    port: int

    @property
    def authority(self) -> str:
        return self.host if self.port == _DEFAULT_PORTS[self.scheme] else f"{self.host}:{self.port}"

    def __str__(self) -> str:
        return f"{self.scheme}://{self.authority}"


def split_url(url: str) -> tuple[Origin, str]:
    """The origin, and what to ask it for. The ValueError's text completes "the URL ...", and never quotes it."""
    from urllib3.util import parse_url

    try:
        parts = parse_url(url)
    except ValueError:
        raise ValueError("is not a well-formed URL") from None
    if parts.scheme not in _DEFAULT_PORTS or not parts.host:
        raise ValueError("must start with http:// or https:// and a host")
    if parts.auth is not None:
        raise ValueError("holds a user name or password, and checks do not sign in")
    port = _DEFAULT_PORTS[parts.scheme] if parts.port is None else parts.port
    return Origin(parts.scheme, parts.host, port), parts.request_uri
