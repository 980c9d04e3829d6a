"""Edits JSON as text, so that the user's comments, order and layout stay as they are."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

_SPACE = " \t\r\n"  # any other kind can only be the end of a comment
_STRING = r'"(?:[^"\\]|\\.)*+"'
_COMMENT = r"//[^\r\n]*+|/\*.*?(?:\*/|\Z)"
_STRING_OR_COMMENT = re.compile(rf'{_STRING}|"[^"]*+|({_COMMENT})', re.DOTALL)
_TOKEN = re.compile(rf"{_STRING}|[{{}}\[\]]|[^\s,:{{}}\[\]]+", re.DOTALL)
_INDENT = re.compile(r'^[ \t]+(?=")', re.MULTILINE)


@dataclass
class Node:
    """A value and where it stands in the text."""

    value: Any
    lead: int  # where its key starts; with no key, the same as `start`
    start: int
    end: int
    key: str | None = None
    children: list["Node"] = field(default_factory=list)

    def get(self, key: str) -> "Node | None":
        """Of two members with one name, the last counts."""
        return next((child for child in reversed(self.children) if child.key == key), None)


def without_comments(text: str) -> str:
    """The same text, with a space for each character of a comment or a byte-order mark."""
    text = re.sub("^\ufeff", " ", text)
    return _STRING_OR_COMMENT.sub(lambda found: re.sub(r"[^\r\n]", " ", found[1]) if found[1] else found[0], text)


class JsonText:
    """Raises `ValueError` or `RecursionError` for what is not JSON. Nodes are stale after an edit."""

    def __init__(self, text: str) -> None:
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._load(text)
        self._step = found[0] if (found := _INDENT.search(self._bare)) else "  "

    def _load(self, text: str) -> None:
        self.text, self._bare = text, without_comments(text)
        json.loads(self._bare)
        self._tokens = _TOKEN.finditer(self._bare)
        self.root = self._node(next(self._tokens))

    def _node(self, token: re.Match[str]) -> Node:
        if token[0] not in "{[":
            return Node(json.loads(token[0]), token.start(), *token.span())
        children = []
        while (first := next(self._tokens))[0] not in "}]":
            child = self._node(next(self._tokens) if token[0] == "{" else first)
            if token[0] == "{":
                child.key, child.lead = json.loads(first[0]), first.start()
            children.append(child)
        value = {child.key: child.value for child in children} if token[0] == "{" else [c.value for c in children]
        return Node(value, token.start(), token.start(), first.end(), children=children)

    def replace(self, node: Node, value: Any) -> None:
        self._load(self.text[: node.start] + json.dumps(value, ensure_ascii=False) + self.text[node.end :])

    def append(self, parent: Node, value: Any, key: str | None = None) -> None:
        margin = self._margin(parent.start)
        item = json.dumps(value, indent=self._step, ensure_ascii=False)
        item = "\n" + (f"{json.dumps(key)}: " if key else "") + item
        item = item.replace("\n", self._newline + margin + self._step)
        # After any comment on the last member, which would otherwise seem to be about ours.
        at = len(self.text[: parent.end - 1].rstrip(_SPACE))
        if "\n" not in self.text[at : parent.end]:
            item += self._newline + margin
        comma = parent.children[-1].end if parent.children else at
        self._load(self.text[:comma] + "," * bool(parent.children) + self.text[comma:at] + item + self.text[at:])

    def delete(self, parent: Node, node: Node) -> None:
        start = len(self.text[: node.lead].rstrip(_SPACE))
        after_comment = self._bare[start - 1] == " "
        if after_comment and not self.text[node.end :].lstrip(", \t").startswith(("\r", "\n")):
            start = node.lead  # what follows must not slide into a line comment
        cuts = [(start, node.end)]
        if len(parent.children) > 1:
            last = node is parent.children[-1]
            comma = self._bare.rindex(",", 0, node.lead) if last else self._bare.index(",", node.end)
            cuts.append((comma, comma + 1))
        text = self.text
        for begin, end in sorted(cuts, reverse=True):
            text = text[:begin] + text[end:]
        self._load(text)

    def holds_only(self, parent: Node, child: Node) -> bool:
        """Whether the parent would mean nothing without the child: no other member but a matcher, and no comment."""
        around = self.text[parent.start : child.lead] + self.text[child.end : parent.end]
        return (len(parent.children) == 1 or child.key == "hooks") and without_comments(around) == around

    def _margin(self, at: int) -> str:
        line = self.text[self.text.rfind("\n", 0, at) + 1 : at]
        return line[: len(line) - len(line.lstrip(" \t"))]
