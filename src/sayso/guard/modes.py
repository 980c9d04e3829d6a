"""The four modes and the reasons that lead into them, with all that the agent is told of each."""

from typing import NamedTuple


class Mode(NamedTuple):
    allowed: str
    forbidden: str
    exit: str


GATHER, VALIDATE, CHANGE, CHOICE = "gather_target_evidence", "validate_only", "change_strategy", "user_choice"
MODES = {
    GATHER: Mode(
        "inspect the target, or its nearest config, log or test",
        "changing it by another route, broad searches, reading the guard's internals",
        "you have one real fact about the target",
    ),
    VALIDATE: Mode(
        "read the changed files back, run one narrow check, or ask the user",
        "more changes by any tool, broad searches, replanning",
        "a check has run (pass or fail) or the changed files are read back",
    ),
    CHANGE: Mode(
        "one different probe of the same target: another path, keyword, log, host or method",
        "the same probe through another tool, a wider scope, a full replan",
        "a probe brings a new fact",
    ),
    CHOICE: Mode(
        "ask the user, naming the command or file exactly",
        "making the change by another route, guessing the answer",
        "the user answers; a plain yes allows this same call once",
    ),
}


class Reason(NamedTuple):
    """`{}` stands for the target."""

    mode: str
    message: str
    next_action: str
    risk: str
    severity: str = "warn"
    afterwards: str = ""  # the next action once the call has run, if that differs


_NOTHING_LOST = "check that the change lost nothing, as with git diff"
REASONS = {
    "dangerous_command": Reason(
        CHOICE, "{} is dangerous", "check that it did only what was meant", "what it removes may be lost", "risk"
    ),
    "pending_verification": Reason(
        VALIDATE,
        "earlier changes have not been checked: {}",
        "run a narrow check, or read the changes back",
        "a mistake gets harder to find under later changes",
    ),
    "missing_evidence": Reason(
        GATHER,
        "nothing has been inspected before changing {}",
        "look at its current state",
        "the change may rest on a guess",
        afterwards=_NOTHING_LOST,
    ),
    "broad_evidence": Reason(
        GATHER,
        "{} has not been read in this session",
        "read it",
        "content that was never seen may be lost",
        afterwards=_NOTHING_LOST,
    ),
    "unknown_target_mutation": Reason(
        "", "{} changes something that it names no path for", "check its effect", "the effect may go unnoticed"
    ),
    "low_signal_repeat": Reason(
        CHANGE,
        "the last probes brought back nothing, and {} repeats one",
        "try a different path, keyword or method",
        "the same probe will bring the same nothing",
    ),
    "llm_classifier": Reason(
        GATHER, "the classifier has doubts about {}", "look at its current state", "the change may rest on a guess"
    ),
}

# The mode for each gap in the evidence that the classifier may name.
GAPS = {
    "target_state": GATHER,
    "change_readback": VALIDATE,
    "narrow_validation": VALIDATE,
    "strategy_shift": CHANGE,
    "user_choice": CHOICE,
}
