"""For `hermes plugins install`. The plugin itself is in the sayso package, which Hermes's Python must have."""

import sys
from typing import Any


def register(ctx: Any) -> None:
    try:
        from sayso.plugins.hermes import register as register_sayso
    except ImportError as error:
        advice = f"sayso is enabled but does nothing ({error}). Install the sayso package for {sys.executable}."
        print(advice, file=sys.stderr)
    else:
        register_sayso(ctx)
