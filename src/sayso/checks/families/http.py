"""What a service answers. A 4xx or 5xx is an observation like any other."""

from typing import Any

from sayso.checks.families.base import Check, Observation, compare, shown, text_absent
from sayso.checks.fences.web import Response
from sayso.checks.fences.world import World
from sayso.model.text import clipped


def answered(response: Response) -> dict[str, Any]:
    return {"url": response.url, "status": response.status}


class HttpStatus(Check, frozen=True, tag="http_status"):
    """The status, after redirects, equals `expect`."""

    path: str
    expect: int

    def expected(self) -> dict[str, Any]:
        return {"status": self.expect}

    def observe(self, world: World) -> Observation:
        response = world.web.get(self.path, body=False)
        observed = {"status": response.status}
        return Observation(observed, compare(self.expected(), observed), {"url": response.url})


class HttpBodyContains(Check, frozen=True, tag="http_body_contains"):
    """The body holds the text, in the same letter case. The status is ignored."""

    path: str
    contains: str

    def expected(self) -> dict[str, Any]:
        return {"contains": self.contains} if self.contains else {}

    def observe(self, world: World) -> Observation:
        response = world.web.get(self.path, body=True)
        text = response.body.decode(errors="replace")
        mismatches = text_absent(text, self.contains, f"the body (status {response.status})")
        observed = {"body": clipped(text, 200)} if mismatches else self.expected()
        return Observation(observed, mismatches, answered(response))


class HttpHeader(Check, frozen=True, tag="http_header"):
    """The header holds `equals` as a substring, in any letter case; with `exact`, as its whole value."""

    path: str
    header: str
    equals: str
    exact: bool = False

    def expected(self) -> dict[str, Any]:
        return {"header": self.header, "equals" if self.exact else "contains": self.equals}

    def observe(self, world: World) -> Observation:
        response = world.web.get(self.path, body=False)
        value = response.headers.get(self.header.lower())
        if value is None:
            return Observation({self.header: None}, [f"there is no {self.header} header"], answered(response))
        wanted, seen = self.equals.casefold(), value.strip().casefold()
        holds = wanted == seen if self.exact else wanted in seen
        mismatch = f"{self.header} is {shown(value)}, which {'is not' if self.exact else 'lacks'} {shown(self.equals)}"
        return Observation({self.header: clipped(value, 500)}, [] if holds else [mismatch], answered(response))
