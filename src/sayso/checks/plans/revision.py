"""A plan's revision, which changes whenever a check is loosened. Spelt as ProofOps spells it."""

import hashlib
import json
from collections.abc import Mapping


def revision(body: Mapping[str, object]) -> str:
    public = {key: value for key, value in body.items() if not key.startswith("_")}
    text = json.dumps(public, sort_keys=True, separators=(",", ":"))
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()[:16]}"
