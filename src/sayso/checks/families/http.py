"""What a service answers. The body of an error page counts only where the check expects that status."""

import re
from typing import Annotated, Any

from msgspec import UNSET, Meta, UnsetType

from sayso.checks.families.base import Check, Measurement, compare, shown, text_absent
from sayso.checks.fences.web import Response
from sayso.checks.fences.world import World
from sayso.model.text import clipped

Status = Annotated[int, Meta(description="The status that must come with the body; any below 400 if unset")] | UnsetType

_SHORT_HASH = re.compile(r"(?=.*[a-f])[0-9a-f]{7,}")


def unexpected_status(response: Response, wanted: int | UnsetType) -> list[str]:
    if wanted is not UNSET:
        return compare({"status": wanted}, {"status": response.status})
    error = f"the answer is an error, with status {response.status}; if that is meant, set `status` to it"
    return [error] if response.status >= 400 else []


def answered(response: Response) -> dict[str, Any]:
    return {"url": response.url, "status": response.status}


class HttpStatus(Check, frozen=True, tag="http_status"):
    """The status, after redirects, equals `expect`."""

    path: str
    expect: int

    def expected(self) -> dict[str, Any]:
        return {"status": self.expect}

    def observe(self, world: World) -> Measurement:
        response = world.web.get(self.path, body=False)
        observed = {"status": response.status}
        return Measurement(observed, compare(self.expected(), observed), {"url": response.url})


class HttpBodyContains(Check, frozen=True, tag="http_body_contains"):
    """The body holds the text, in the same letter case. An error page fails."""

    path: str
    contains: str
    status: Status = UNSET

    def expected(self) -> dict[str, Any]:
        return {"contains": self.contains} if self.contains else {}

    def observe(self, world: World) -> Measurement:
        response = world.web.get(self.path, body=True)
        text = response.body.decode(errors="replace")
        mismatches = unexpected_status(response, self.status)
        mismatches += text_absent(text, self.contains, f"the body (status {response.status})")
        observed = {"body": clipped(text, 200)} if mismatches else self.expected()
        return Measurement(observed, mismatches, answered(response))


class HttpHeader(Check, frozen=True, tag="http_header"):
    """The header holds `equals` as whole words, or with `exact` as its whole value; or it `contains` a text."""

    path: str
    header: str
    equals: str | UnsetType = UNSET
    contains: str | UnsetType = UNSET
    exact: bool = False

    def expected(self) -> dict[str, Any]:
        if self.equals is UNSET:
            return {"header": self.header, "contains": self.contains} if self.contains else {}
        return {"header": self.header, "equals" if self.exact else "contains": self.equals}

    def observe(self, world: World) -> Measurement:
        response = world.web.get(self.path, body=False)
        value = response.headers.get(self.header.lower())
        if value is None:
            return Measurement({self.header: None}, [f"there is no {self.header} header"], answered(response))
        seen, mismatches = value.strip().casefold(), []
        if self.equals is not UNSET:
            wanted = self.equals.casefold()
            if not (wanted == seen if self.exact else _holds_whole(seen, wanted)):
                advice = "; for a part of a word, use `contains`" if wanted in seen and not self.exact else ""
                mismatches.append(f"{self.header} is {shown(value)}, not {shown(self.equals)}{advice}")
        if self.contains and self.contains.casefold() not in seen:
            mismatches.append(f"{self.header} is {shown(value)}, which lacks {shown(self.contains)}")
        return Measurement({self.header: clipped(value, 500)}, mismatches, answered(response))


def _holds_whole(value: str, wanted: str) -> bool:
    """`application/json` is in `application/json; charset=utf-8`, and 1.2.3 is not in 1.2.30 or 1.2.3-rc1."""
    # A name may stand before a version, as in `v1.2.3` and `shop-1.2.3`.
    start = r"(?<![\w.])v?" if wanted[:1].isdigit() else r"(?<![\w-])" if wanted[:1].isalnum() else ""
    end = r"(?![\w-]|\.\w)" if wanted[-1:].isalnum() and not _SHORT_HASH.fullmatch(wanted) else ""
    return re.search(start + re.escape(wanted) + end, value) is not None
