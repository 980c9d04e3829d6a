"""Never take an agent's say-so. The names in `__all__` are the whole public interface."""

from importlib import import_module
from typing import TYPE_CHECKING

from sayso.version import __version__

if TYPE_CHECKING:
    from sayso.acceptance.plans import run_plan
    from sayso.auditing.transcripts import audit
    from sayso.checks.conditions import GateResolved, evaluate, is_satisfied
    from sayso.errors import SaysoError
    from sayso.issuing.verification import verify
    from sayso.receipts.receipt import Receipt
    from sayso.receipts.verify import Verification

__all__ = [
    "GateResolved",
    "Receipt",
    "SaysoError",
    "Verification",
    "__version__",
    "audit",
    "evaluate",
    "is_satisfied",
    "run_plan",
    "verify",
]

# Imported on first use, so that a hook or `sayso --help` pays for none of them.
_MODULES = {
    "GateResolved": "checks.conditions",
    "Receipt": "receipts.receipt",
    "SaysoError": "errors",
    "Verification": "receipts.verify",
    "audit": "auditing.transcripts",
    "evaluate": "checks.conditions",
    "is_satisfied": "checks.conditions",
    "run_plan": "acceptance.plans",
    "verify": "issuing.verification",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'sayso' has no attribute {name!r}")
    return getattr(import_module(f"sayso.{_MODULES[name]}"), name)
