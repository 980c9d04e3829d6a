"""The ledger's state and audit rows at a privacy level: no more than a receipt would hold.

Text is shown as it is only under the keys named here, so a new field is reduced until it is given a rule.
"""

import os
import re
from typing import Any

from sayso.config import Privacy
from sayso.receipts.privacy import Reducer, reducer

_SALT = os.urandom(16)
_OWN = "timestamp plugin event session_id session host agent source status phase final_status mode next severity"
_IDS = ("reason", "rule", "category", "action", "decision")  # some rows hold a sentence here
_RULES = {
    **dict.fromkeys(("command", "latest", "target", "call"), "command"),
    **dict.fromkeys(("paths", "pending", "project"), "path"),
    **dict.fromkeys(("request", "preview"), "prose"),
    "tool": "tool",
}


def reduced(row: dict[str, Any], level: Privacy) -> dict[str, Any]:
    return row if level == "full" else {key: _value(key, value, reducer(level, _SALT)) for key, value in row.items()}


def _value(key: str, value: Any, hide: Reducer) -> Any:
    if isinstance(value, dict):
        if key == "touched":
            return {hide.path(path): known for path, known in value.items()}
        return {inner: _value(inner, item, hide) for inner, item in value.items()}
    if isinstance(value, list | tuple):
        return [_value(key, item, hide) for item in value]
    if not isinstance(value, str) or key in _OWN.split() or (key in _IDS and re.fullmatch(r"[\w-]+", value)):
        return value
    return getattr(hide, _RULES.get(key, "text"))(value)
