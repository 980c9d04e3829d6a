"""Whether the tests notice a file that is broken on purpose, or a hunk that is taken back."""

import time
from collections.abc import Iterable

from sayso.model.findings import CheckResult, State
from sayso.model.text import count
from sayso.proof.records import EVERY_CHANGE_NOTICED, check
from sayso.proof.results.records import Ended, Trial
from sayso.proof.running import Trials
from sayso.proof.trees.files import Variant
from sayso.proof.trees.hunks import UndoneHunk
from sayso.proof.verdicts.comparing import Comparisons
from sayso.proof.verdicts.phrases import listed

_SLOWER, _AT_LEAST = 5, 10.0  # a run that takes so many times as long, and so many seconds, hangs


class Noticing:
    def __init__(self, trials: Trials, compared: Comparisons) -> None:
        self._trials, self._compared = trials, compared
        self._limit = max(_AT_LEAST, _SLOWER * max(run.seconds for run in compared.now.runs))

    def notices(self, variant: Variant, title: str) -> bool:
        """One run that passes shows that nothing steadily fails, so only a failure is run again."""
        trial = self._trials.known(variant)
        if trial is None:
            first = self._trials.once(variant, title, self._limit)
            if not self._is_worse(Trial((first,))):
                return False
            trial = self._trials.again(variant, title, first, self._limit)
        return self._is_worse(trial)

    def _is_worse(self, trial: Trial) -> bool:
        now = self._compared.now.last
        if trial.stopped or all(run.exit_code and not now.exit_code for run in trial.runs):
            return trial.stopped or not self._compared.flaky or self._loses_a_test(trial)
        return self._loses_a_test(trial) or (not now.complete and all(run.passed < now.passed for run in trial.runs))

    def _loses_a_test(self, trial: Trial) -> bool:
        passing = self._compared.passing.items()
        return any(all(run.of(*test).ended is not Ended.PASSED for run in trial.runs) for test in passing)

    def every_change(self, hunks: Iterable[UndoneHunk], budget: float) -> CheckResult:
        deadline = time.monotonic() + budget
        noticed, unnoticed, unreached = 0, [], []
        for hunk in hunks:
            if time.monotonic() >= deadline:
                unreached.append(hunk.place)
            elif self.notices({hunk.path: hunk.without}, f"without {hunk.place}"):
                noticed += 1
            else:
                unnoticed.append(hunk.place)
        late = f"{count(len(unreached), 'hunk')} not reached in {budget:g} s: {listed(unreached)}" * bool(unreached)
        if unnoticed:
            each = "each " * (len(unnoticed) > 1)
            state, reason = State.FAIL, f"{listed(unnoticed)} can {each}be taken out, and no test fails"
        elif noticed:
            state = State.NOT_RUN if unreached else State.PASS
            reason = f"a test or the build notices {f'each of {noticed:,} hunks' if noticed > 1 else 'the one hunk'}"
        else:
            state, reason = State.NOT_RUN, "" if unreached else "the change has no hunk of code"
        reason = "; ".join(filter(None, (reason, late)))
        return check(EVERY_CHANGE_NOTICED, state, reason, noticed=noticed, unnoticed=unnoticed, unreached=unreached)
