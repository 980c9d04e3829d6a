"""HTTP: GET only and no proxy. Every hop passes the origin and address fences, under one limit of time and size."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urljoin

from sayso.checks.fences.addresses import AddressFence
from sayso.checks.fences.origins import Origin, split_url
from sayso.checks.fences.paths import MIB
from sayso.checks.fences.stops import Failed, Refused
from sayso.version import __version__

if TYPE_CHECKING:
    from urllib3 import BaseHTTPResponse
    from urllib3.connection import HTTPConnection

MAX_BODY = 2 * MIB
MAX_REDIRECTS = 10


class Response(NamedTuple):
    url: str  # after redirects
    status: int
    headers: dict[str, str]  # names in lower case
    body: bytes
    redirect: str


class WebFence(NamedTuple):
    target: str
    origins: frozenset[Origin]
    addresses: AddressFence
    seconds: float = 15

    def admit(self, url: str, what: str) -> tuple[Origin, str]:
        try:
            origin, request = split_url(url)
        except ValueError as error:
            raise Refused(f"{what} {error}") from error
        if origin not in self.origins:
            raise Refused(f"{what} leads to {origin}, which is not in the plan's `allowed_origins`")
        return origin, request

    def get(self, path: str, *, body: bool) -> Response:
        from http.client import HTTPException

        from urllib3.exceptions import HTTPError

        deadline = time.monotonic() + self.seconds
        url, what = self.target.rstrip("/") + path, "the target with this `path`"
        for _ in range(MAX_REDIRECTS + 1):
            origin, request = self.admit(url, what)
            try:
                response = self._ask(origin, request, body, deadline)
            except (OSError, HTTPError, HTTPException, ValueError) as error:
                late = time.monotonic() >= deadline
                cause = f"gave no full answer in {self.seconds:g} s" if late else f"cannot be read ({_cause(error)})"
                raise Failed(f"{url} {cause}") from error
            if not response.redirect:
                return response
            try:
                url, what = urljoin(url, response.redirect), f"the redirect from {url}"
            except ValueError as error:
                raise Failed(f"{url} redirects to something that is not a URL") from error
        raise Failed(f"{url} still redirects after {MAX_REDIRECTS} hops")

    def _ask(self, origin: Origin, request: str, body: bool, deadline: float) -> Response:
        url = f"{origin}{request}"
        headers = {"Host": origin.authority, "User-Agent": f"sayso/{__version__}", "Accept": "*/*"}
        with closing(self._connect(origin, deadline)) as connection, _cut_off(connection, deadline):
            connection.request("GET", request, headers=headers, preload_content=False)
            with connection.getresponse() as answer:
                redirect = answer.get_redirect_location() or ""
                content = _read(answer, url) if body and not redirect else b""
                names = {name.lower(): value for name, value in answer.headers.itermerged()}
                return Response(url, answer.status, names, content, redirect)

    def _connect(self, origin: Origin, deadline: float) -> "HTTPConnection":
        from urllib3.connection import HTTPConnection, HTTPSConnection
        from urllib3.exceptions import ConnectTimeoutError

        name = origin.host.strip("[]")
        addresses = self.addresses.admit(name)
        failure: Exception = OSError(f"{name} has no address")
        for tried, address in enumerate(addresses):
            # A share of the time each, so that one dead address does not starve the rest.
            share = max(deadline - time.monotonic(), 0.001) / (len(addresses) - tried)
            connection = (
                HTTPSConnection(address, origin.port, timeout=share, server_hostname=name)
                if origin.scheme == "https"
                else HTTPConnection(address, origin.port, timeout=share)
            )
            try:
                connection.connect()
            except (OSError, ConnectTimeoutError) as error:
                connection.close()
                failure = error
            else:
                connection.timeout = self.seconds
                return connection
        raise failure


@contextmanager
def _cut_off(connection: "HTTPConnection", deadline: float) -> Iterator[None]:
    """Shut the socket at the deadline. A socket's timeout is for one read, which a slow drip never trips."""
    line, late = connection.sock, threading.Event()

    def shut() -> None:
        late.set()
        with suppress(OSError):
            socket.socket.shutdown(line, socket.SHUT_RDWR)  # beneath TLS, whose state the reading thread is using

    timer = threading.Timer(deadline - time.monotonic(), shut)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
    if late.is_set():  # a body of no stated length looks complete once its socket is shut
        raise TimeoutError


def _read(answer: "BaseHTTPResponse", url: str) -> bytes:
    body = bytearray()
    for piece in answer.stream(8192, decode_content=True):
        body += piece
        if len(body) > MAX_BODY:
            raise Refused(f"the body of {url} is over {MAX_BODY // MIB} MiB, which is the most that a check reads")
    return bytes(body)


def _cause(error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    return getattr(error, "strerror", None) or str(error) or type(error).__name__
