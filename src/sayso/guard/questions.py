"""What the guard may ask of the world. It returns these, and is called again with the answers."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct


class Exists(Struct, frozen=True):
    """Answered with a bool."""

    path: str


class IsClean(Struct, frozen=True):
    """Answered with whether the working tree has nothing uncommitted."""

    root: str


class Classify(Struct, frozen=True):
    """Answered with a model's reply to the JSON text; None if there is no model or it failed."""

    text: str


Question = Exists | IsClean | Classify
Answers = Mapping[Question, Any]
