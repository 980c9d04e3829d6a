"""`python -m fuzz.crashes SECONDS TARGET...`: coverage-guided fuzzing with atheris."""

import os
import sys
import time
from random import Random

import atheris

with atheris.instrument_imports(include=["sayso"]):
    from fuzz import changes
    from fuzz.finds import KEPT, Finds
    from fuzz.targets import TARGETS, seeds, words

    for _target in sys.argv[2:]:
        TARGETS[_target].read(seeds(_target)[0])  # a host's modules are imported on first use

LONGEST = 1 << 15
FOUND = 3  # an exit code of our own: libFuzzer exits 1 when it cannot start


def search(target: str, seconds: float) -> None:
    finds, corpus = Finds(target), KEPT / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(target)):
        (corpus / f"seed-{number}").write_bytes(seed)
    entries = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in words(target))
    (dictionary := KEPT / f"{target}.dict").write_text("".join(f'"{entry}"\n' for entry in entries))
    deadline = time.process_time() + seconds

    def read(data: bytes) -> None:
        finds.read(data)
        if time.process_time() > deadline:  # libFuzzer's own limit goes by the clock, and it never returns
            print(f"{target}: {finds.runs:,} inputs, {len(finds)} faults", flush=True)
            os._exit(FOUND if finds else 0)

    def mutate(data: bytes, longest: int, seed: int) -> bytes:
        random = Random(seed)
        if not TARGETS[target].is_json or random.random() < 0.1:
            return bytes(atheris.Mutate(data, longest))
        if random.random() < 0.5:
            return changes.in_shape(data, random)[:longest]
        return changes.in_a_string(data, random, lambda text: atheris.Mutate(text, len(text) + 64))[:longest]

    options = [f"-max_len={LONGEST}", "-timeout=120", f"-artifact_prefix={KEPT}/{target}."]
    if dictionary.stat().st_size:  # libFuzzer refuses an empty one
        options.append(f"-dict={dictionary}")
    atheris.Setup([sys.argv[0], *options, str(corpus)], read, custom_mutator=mutate)
    atheris.Fuzz()


def search_in_a_child(target: str, seconds: float) -> int:
    """libFuzzer starts only once in a process, and instrumenting sayso anew would take seconds."""
    if not (child := os.fork()):
        search(target, seconds)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if code not in (0, FOUND):
        print(f"{target}: the search did not start, hung or died, with exit code {code}", flush=True)
    return code


sys.exit(any([search_in_a_child(target, float(sys.argv[1])) for target in sys.argv[2:]]))  # noqa: C419
