"""Takes the guard's question to a model: the host's if it lends one, else the operator's endpoint."""

import json
from typing import Any

from sayso import chat
from sayso.errors import SaysoError
from sayso.guard.classifier import INSTRUCTIONS, SCHEMA
from sayso.guard.settings import GuardSettings
from sayso.session import gaps
from sayso.store.redact import redact_value


def classify(question: dict[str, Any], settings: GuardSettings, model: chat.Model | None) -> dict[str, Any] | None:
    """None where there is no model, or it gave no decision in time."""
    text, seconds = json.dumps(redact_value(question), ensure_ascii=False), settings.llm_classifier_timeout
    endpoint, name = settings.llm_classifier_endpoint, settings.llm_classifier_model
    try:
        if model:
            answer = chat.within(seconds, lambda: model(INSTRUCTIONS, text, SCHEMA, seconds))
        elif endpoint and name:
            key_var = settings.llm_classifier_key_env
            answer = chat.ask(endpoint, name, INSTRUCTIONS, text, key_var=key_var, timeout=seconds)
        else:
            return None
        if not isinstance(answer, dict) or "decision" not in answer:
            raise SaysoError("the model's answer holds no decision")
    except SaysoError as error:
        gaps.log(f"the guard's classifier fell back on its rule: {error}")
        return None
    return redact_value(answer)
