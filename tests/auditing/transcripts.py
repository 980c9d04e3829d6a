"""Small Claude Code transcripts with known verdicts."""

from tests.hosts.claude_code.sessions import assistant, result, use, user, write

OUTPUTS = {"verified": "3 passed in 0.1s", "contradicted": "1 failed, 2 passed in 0.1s"}


def turn(verdict, name="t", message="All tests pass.", command="pytest -q | tail -3"):
    run = [assistant(use(name, "Bash", command=command)), result(name, OUTPUTS.get(verdict))]
    return [user("Fix the cart"), *(run if verdict in OUTPUTS else []), assistant(message)]


def transcript(path, *verdicts):
    lines = [line for number, verdict in enumerate(verdicts) for line in turn(verdict, f"t{number}")]
    return write(path, *({"sessionId": path.stem} | line for line in lines))


def archive(folder, files):
    """The first is the longest, so that it finishes out of order."""
    return [
        transcript(folder / f"{number:03}.jsonl", *["verified", "contradicted"] * (2 if number else 40))
        for number in range(files)
    ]
