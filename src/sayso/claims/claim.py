"""What every kind of claim has in common. Each kind has a file in `kinds`."""

from msgspec import Struct

from sayso.model.findings import Kind

Span = tuple[int, int]


class _Terms(Struct, kw_only=True):
    plain: bool = True  # one of the closed list of forms that can be flagged; any other can only be confirmed
    nested: bool = False  # in a table, or under a heading or a lead-in
    rest: str = ""  # a part of the clause that sayso cannot check, and that keeps the claim from being green


class Claim(_Terms):
    span: Span

    @property
    def kind(self) -> Kind:
        return Kind.OTHER


class Unreadable(Claim):
    """A passage on which the reader itself failed."""

    fault: str
