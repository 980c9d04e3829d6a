"""One question to a model, at an OpenAI-compatible endpoint that the operator names. The caller redacts."""

import os
import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from sayso.errors import SaysoError

MOST_SENT = 400_000  # characters
MOST_RECEIVED = 1 << 20  # bytes

# A host's own way to a model: (instructions, text, JSON schema, seconds) to the object that it answered.
Model = Callable[[str, str, dict[str, Any], float], dict[str, Any]]
T = TypeVar("T")


class _Message(Struct):
    content: str


class _Choice(Struct):
    message: _Message


class _Completion(Struct):
    choices: list[_Choice]


def ask(
    endpoint: str, model: str, instructions: str, text: str, *, key_var: str = "", timeout: float
) -> dict[str, Any]:
    """The JSON object that the model answers with. `key_var` names the variable that holds the endpoint's key."""
    if not endpoint.lower().startswith(("http://", "https://")):
        raise SaysoError("a model's endpoint must be a URL, such as http://localhost:11434/v1")
    if len(instructions) + len(text) > MOST_SENT:
        raise SaysoError(f"the question for the model is longer than {MOST_SENT:,} characters")
    headers = {"Content-Type": "application/json"}
    if key_var:
        key = os.environ.get(key_var, "").strip()
        if not (key and key.isascii() and key.isprintable()):
            raise SaysoError(f"the variable {key_var} holds no key for the model's endpoint; set it")
        headers["Authorization"] = f"Bearer {key}"
    messages = [
        {"role": "system", "content": f"{instructions}\nAnswer with one JSON object and nothing else."},
        {"role": "user", "content": text.encode(errors="replace").decode()},
    ]
    body = {"model": model, "messages": messages, "response_format": {"type": "json_object"}}
    url = endpoint.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    return _answer(within(timeout, lambda: _post(url, headers, msgspec.json.encode(body), timeout)))


def within(timeout: float, work: Callable[[], T]) -> T:
    """A socket's own time limit starts again with every byte, and a host's model may have none."""
    outcome: SimpleQueue[tuple[T] | Exception] = SimpleQueue()

    def run() -> None:
        try:
            outcome.put((work(),))
        except Exception as error:
            outcome.put(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        found = outcome.get(timeout=timeout)
    except Empty:
        raise SaysoError(f"the model did not answer within {timeout:g} seconds") from None
    if isinstance(found, Exception):
        raise found if isinstance(found, SaysoError) else SaysoError(f"the model could not be reached: {found}")
    return found[0]


def _post(url: str, headers: dict[str, str], body: bytes, timeout: float) -> bytes:
    import urllib3  # slow to import, and most hooks never need it

    # A redirect is not followed: it would take the key and the text to a place that the operator did not name.
    with (
        urllib3.PoolManager(retries=False, timeout=timeout) as pool,
        pool.request("POST", url, body=body, headers=headers, redirect=False, preload_content=False) as response,
    ):
        if response.status != 200:
            raise SaysoError(f"the model's endpoint answered HTTP {response.status}; check its URL, model and key")
        data: bytes = response.read(MOST_RECEIVED + 1)
    if len(data) > MOST_RECEIVED:
        raise SaysoError(f"the model's answer is larger than {MOST_RECEIVED:,} bytes")
    return data


def _answer(data: bytes) -> dict[str, Any]:
    try:
        content = msgspec.json.decode(data, type=_Completion).choices[0].message.content
    except (ValueError, IndexError, RecursionError, msgspec.DecodeError):
        raise SaysoError("the endpoint's answer is not a JSON object with a chat completion; check its URL") from None
    return object_in(content)


def object_in(content: str) -> dict[str, Any]:
    """Small models put the object in a code fence, whatever they are told."""
    try:
        return msgspec.json.decode(content[content.index("{") : content.rindex("}") + 1], type=dict[str, Any])
    except (ValueError, RecursionError, msgspec.DecodeError):
        raise SaysoError("the model's answer is not a JSON object; choose a model that can write one") from None
