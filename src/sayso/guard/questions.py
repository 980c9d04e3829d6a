"""What the guard may ask of the world. It returns these, and is called again with the answers."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from sayso.guard.dangerous.stakes import Stake


class Exists(Struct, frozen=True):
    """Answered with a bool."""

    path: str


class NamesOf(Struct, frozen=True):
    """Answered with `Place.names` for these paths."""

    paths: tuple[str, ...]


class Classify(Struct, frozen=True):
    """Answered with a model's reply to the JSON text; None if there is no model or it failed."""

    text: str


Question = Exists | NamesOf | Stake | Classify  # a stake is answered with a `Loss`
Answers = Mapping[Question, Any]
