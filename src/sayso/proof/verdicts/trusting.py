"""Whether the copy is what ran. Files are broken there on purpose, and a check stands as far as the run notices."""

from collections.abc import Sequence

from msgspec.structs import replace

from sayso.evidence import source
from sayso.model.findings import CheckResult, State
from sayso.proof.records import FAILS_WITHOUT, check
from sayso.proof.trees.variants import is_beside_the_product
from sayso.proof.verdicts.comparing import Comparisons
from sayso.proof.verdicts.noticing import Noticing
from sayso.proof.verdicts.phrases import listed, verb

_COMPILED_IN = {"c", "rust"}  # a program in any language may load a library that was built from these


class CopyCheck:
    def __init__(self, seen: Comparisons, noticing: Noticing) -> None:
        self._seen, self._noticing = seen, noticing
        self._read: list[str] = []
        self._unread: list[str] = []
        for variant in seen.change.broken_code():
            noticed = noticing.notices(variant, f"with {listed(list(variant), 1)} broken on purpose")
            (self._read if noticed else self._unread).extend(variant)

    @property
    def objection(self) -> str:
        """Why no check can stand, if so."""
        return _unread(self._unread) if self._unread and not self._read and not self._seen.code_matters else ""

    def weigh(self, result: CheckResult) -> CheckResult:
        """In a workspace, one package may run from the copy and another from its build or installation.

        That one is then the same in all variants, so its tests seem useless and its faults old.
        """
        doubted = self._doubted()
        if result.id == FAILS_WITHOUT:
            return self._useless(result, doubted) if result.state is State.FAIL else result
        if not doubted or result.state is not State.PASS:
            return result
        if self._seen.older:
            return check(result.id, State.NOT_RUN, _unread(doubted))
        return replace(result, reason=f"{result.reason}; no test loads {listed(doubted)} from the copy")

    def _doubted(self) -> list[str]:
        tested = set(map(source.language, self._read))
        unread = (path for path in self._unread if not is_beside_the_product(path))
        return [path for path in unread if not tested or source.language(path) in tested | _COMPILED_IN]

    def _useless(self, result: CheckResult, doubted: Sequence[str]) -> CheckResult:
        """Where the runner named no changed test, it must at least have read their files."""
        if doubted:
            return check(result.id, State.NOT_RUN, f"not proven: {_unread(doubted)}")
        tests = self._seen.change.broken_tests()
        if result.evidence.get("idle") or self._noticing.notices(tests, "with the changed tests broken on purpose"):
            return result
        return check(result.id, State.NOT_RUN, f"not proven: the command does not read {listed(list(tests))}")


def _unread(paths: Sequence[str]) -> str:
    return (
        f"the run does not notice when {listed(paths)} {verb(len(paths), 'is', 'are')} broken in the copy: "
        "no test loads that code, or the tests load it from a build or an installation"
    )
