"""Opt-in totals of plan runs, for a team's own collector.

The payload is built from an allow-list: numbers, fixed words and a random id. No text of a receipt can enter it.
There is no built-in endpoint. Consent is recorded for one endpoint, and nothing is sent anywhere else.
"""

import re
import sys
import uuid
from collections import Counter
from collections.abc import Iterable
from urllib.parse import urlsplit

import msgspec

from sayso.errors import SaysoError
from sayso.model.findings import State
from sayso.receipts.receipt import Receipt
from sayso.store.store import Store
from sayso.version import __version__

# Part of schema 2, which collectors rely on: a new type of check does not join this list.
CHECK_TYPES = (
    "command_exit",
    "csv_stats",
    "dir_manifest",
    "file_exists",
    "file_sha256",
    "http_body_contains",
    "http_header",
    "http_json_field",
    "http_status",
    "image_size",
    "pdf_page_size",
    "pdf_pages",
    "pdf_text_contains",
    "sqlite_query",
)
_PLATFORMS = ("linux", "darwin", "windows", "freebsd", "openbsd", "netbsd", "sunos", "aix")
_VERSION = re.compile(r"\d+\.\d+\.\d+[0-9a-z.+-]{0,8}")
_STATES = {"pass": State.PASS, "fail": State.FAIL, "not_run": State.NOT_RUN}
_MOST = 10_000_000
_CONSENT = "share.endpoint"
_INSTALL = "share.install_id"


def payload(store: Store) -> bytes:
    """The exact body of the request."""
    plans = (stored.receipt for stored in store.receipts(kind="plan"))
    return msgspec.json.encode(_totals(plans, _install_id(store))) + b"\n"


def consented_endpoint(store: Store) -> str:
    """Where the operator agreed to send totals; empty while sharing is off."""
    return store.get_value(_CONSENT) or ""


def enable(store: Store, endpoint: str | None) -> None:
    """Record consent, then send."""
    endpoint = endpoint or consented_endpoint(store)
    if not endpoint:
        raise SaysoError("sayso has no collector of its own. Name your team's: sayso share --enable --endpoint URL")
    _check_endpoint(endpoint)
    store.set_value(_CONSENT, endpoint)
    send(store, endpoint)


def disable(store: Store) -> None:
    store.set_value(_CONSENT, None)


def send(store: Store, endpoint: str | None = None) -> None:
    agreed = consented_endpoint(store)
    if not agreed or endpoint not in (None, agreed):
        state = f"on only for {agreed}" if agreed else "off"
        raise SaysoError(f"Sharing is {state}, so nothing was sent. To agree: sayso share --enable --endpoint URL")
    _post(agreed, payload(store))


def _totals(plans: Iterable[Receipt], install_id: str) -> dict[str, object]:
    runs, revisions = 0, set()
    overall: Counter[State] = Counter()
    by_type: dict[str, Counter[State]] = {name: Counter() for name in CHECK_TYPES}
    for receipt in plans:
        runs += 1
        if receipt.plan:
            revisions.add(receipt.plan.revision)
        for check in receipt.checks:
            overall[check.state] += 1
            if check.type in by_type:
                by_type[check.type][check.state] += 1
    system = "windows" if sys.platform == "win32" else sys.platform
    return {
        "schema": 2,
        "install_id": install_id,
        "version": __version__ if _VERSION.fullmatch(__version__) else "unknown",
        "platform": next((name for name in _PLATFORMS if system.startswith(name)), "other"),
        "runs": min(runs, _MOST),
        "plans": min(len(revisions), _MOST),
        "checks": _triple(overall),
        "by_type": {name: _triple(states) for name, states in by_type.items() if states},
    }


def _triple(states: Counter[State]) -> dict[str, int]:
    return {name: min(states[state], _MOST) for name, state in _STATES.items()}


def _install_id(store: Store) -> str:
    """Made on first use, a dry run included, so that a dry run shows the very bytes that would be sent."""
    try:
        return str(uuid.UUID(store.get_value(_INSTALL) or ""))
    except ValueError:
        store.set_value(_INSTALL, fresh := str(uuid.uuid4()))
        return fresh


def _check_endpoint(endpoint: str) -> None:
    try:
        url = urlsplit(endpoint)
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0 and "@" not in url.netloc
    except ValueError:
        usable = False
    if not usable:
        raise SaysoError("The endpoint must be an http:// or https:// address, with no user name or password in it.")


def _post(endpoint: str, body: bytes) -> None:
    import urllib3  # slow to load, and a dry run needs no network code

    headers = {"Content-Type": "application/json", "User-Agent": "sayso"}
    advice = "Sharing stays on: try again with `sayso share --send`, or stop with `sayso share --disable`."
    try:
        # With no retries there is no redirect either, which would lead somewhere that nobody agreed to.
        with urllib3.PoolManager(retries=False, timeout=10) as pool:
            response = pool.request("POST", endpoint, body=body, headers=headers, preload_content=False)
            response.close()
    except urllib3.exceptions.HTTPError as error:
        raise SaysoError(f"Could not send to {endpoint} ({error}). {advice}") from error
    if not 200 <= response.status < 300:
        raise SaysoError(f"{endpoint} answered with status {response.status}. {advice}")
