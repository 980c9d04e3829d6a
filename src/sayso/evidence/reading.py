"""One finished shell call, command by command: its fate, its effect on files, and the runs that it shows."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from sayso.evidence.acts import verb_of
from sayso.evidence.fates import Fate, fates
from sayso.evidence.paths import join
from sayso.evidence.proofs import asks_for_proof, unread_run
from sayso.evidence.runners import guess, read_output, recognise
from sayso.evidence.runners.records import Invocation, Report
from sayso.evidence.runs import Aside, Outcome, Run, runs_of, share_out
from sayso.evidence.shell.arguments import split
from sayso.evidence.shell.effects import Effect, effect
from sayso.evidence.shell.line import Command, Line
from sayso.evidence.shell.parse import parse
from sayso.evidence.visibility import own_output
from sayso.model.events import Call, Result


class Piece(Struct, frozen=True):
    command: Command
    folder: str
    fate: Fate
    effect: Effect
    invocation: Invocation | None
    verb: str
    args: tuple[str, ...]
    output: str = ""  # of a look at CI: its own part of the line's
    runs: tuple[Run, ...] = ()
    asides: tuple[Run, ...] = ()  # runs of code that the line put back after

    @property
    def opaque(self) -> bool:
        """A program of which nothing is known: it could have done anything."""
        known = self.effect.read_only or self.effect.mutates or self.verb != "run"
        return not known and (self.invocation is None or not self.invocation.purposes)

    def located(self, names: tuple[str, ...]) -> list[str]:
        return [join(self.folder, name) for name in names]

    @property
    def logs(self) -> list[str]:
        return self.located(tuple(each.target for each in self.command.redirects if each.stream == 1))


def read_call(call: Call, result: Result, wrote: Callable[[str], bool]) -> list[Piece]:
    """`wrote` says whether the agent put a line into a script that this call names."""
    line = parse(call.command)
    pieces = [_piece(call, each) for each in line.commands]
    shares = _shares(pieces, call.command, result.output, wrote)
    known = fates(line, result, {index: _verdict(reports) for index, reports in shares.items()})
    read = {path for piece in pieces for path in piece.located(piece.effect.reads)}
    for index, piece in enumerate(pieces):
        piece = replace(piece, fate=known[index])
        runs: list[Run] = []
        if piece.fate is not Fate.SKIPPED and (piece.invocation or index in shares):
            shown = replace(result, log=piece.logs[0]) if read.intersection(piece.logs) else result
            runs = _runs(line, index, piece, shares, shown)
        if piece.verb == "ci":
            piece = replace(piece, output=own_output(line, index, result.output))
        if runs and (aside := _aside(pieces, index)):
            pieces[index] = replace(piece, asides=tuple(replace(run, aside=aside) for run in runs))
        else:
            pieces[index] = replace(piece, runs=tuple(runs))
    return pieces


def _piece(call: Call, command: Command) -> Piece:
    folder = call.real(join(call.cwd, command.cwd))
    piece = Piece(command, folder, Fate.UNSURE, effect(command), recognise(command), *verb_of(command))
    if asks_for_proof(command):
        return replace(piece, invocation=unread_run(command).invocation)
    return replace(piece, invocation=guess(command)) if piece.opaque and not piece.invocation else piece


def _shares(pieces: list[Piece], line: str, output: str, wrote: Callable[[str], bool]) -> dict[int, list[Report]]:
    """The runners' reports, by the command that printed them."""
    invocations = {index: piece.invocation for index, piece in enumerate(pieces) if piece.invocation}
    others = ((index, piece) for index, piece in enumerate(pieces) if index not in invocations)
    carriers = [
        index
        for index, piece in others
        if piece.verb in ("commit", "push") or (piece.verb == "run" and not _plain(piece))
    ]
    if not invocations and not carriers:
        return {}
    return share_out([each for each in read_output(output) if not _own_words(each, line, wrote)], invocations, carriers)


def _runs(line: Line, index: int, piece: Piece, shares: dict[int, list[Report]], result: Result) -> list[Run]:
    if asks_for_proof(piece.command):
        return [unread_run(piece.command)]
    runs = runs_of(line, index, piece.invocation, shares.get(index, []), piece.fate, result)
    if not piece.invocation:
        return [run for run in runs if run.purpose and run.outcome is not Outcome.UNSEEN]
    broke_before = any(report.ok is False for at, reports in shares.items() if at < index for report in reports)
    if piece.fate is Fate.UNSURE and broke_before:
        return [run for run in runs if run.outcome is not Outcome.UNREAD]
    return runs


def _plain(piece: Piece) -> bool:
    """A file utility, which starts no runner."""
    interpreter = piece.command.program.rstrip("0123456789.") in ("python", "node", "ruby", "bash", "sh", "bun", "deno")
    return piece.effect.read_only or (piece.effect.mutates and not interpreter and not piece.command.redirects)


def _own_words(report: Report, command: str, wrote: Callable[[str], bool]) -> bool:
    """A pass that the agent spelt out itself, in the line or in a script, proves nothing."""
    return report.ok is True and len(report.line) > 5 and (report.line in command or wrote(report.line))


def _verdict(reports: list[Report]) -> bool | None:
    told = {report.ok for report in reports}
    return False if False in told else None if None in told else True


def stashed(piece: Piece) -> Aside | None:
    """What the code is after a `git stash`; None if the command brings the work back."""
    if piece.args[:1] in (("pop",), ("apply",), ("branch",)):
        return None
    given = split(piece.args, ("-m", "--message"))
    return Aside.REVERTED if "save" not in piece.args and set(given.operands) - {"push"} else Aside.BASE


def _aside(pieces: list[Piece], index: int) -> Aside | None:
    """The line changed the code for this run and put it back after, as `git stash; pytest; git stash pop` does."""
    before, after = pieces[:index], pieces[index + 1 :]
    stashes = [each for each in before if each.verb == "stash" and not each.effect.read_only]
    if stashes and any(each.verb == "stash" and not stashed(each) for each in after):
        return stashed(stashes[-1])
    if all(
        any(each.verb in ("checkout", "switch") and each.effect.writes_unknown for each in part)
        for part in (before, after)
    ):
        return Aside.BASE
    return _put_back(before, after)


def _put_back(before: list[Piece], after: list[Piece]) -> Aside | None:
    """Single files, as by `cp a.py a.bak; ...; mv a.bak a.py`."""
    restorers = [each for each in after if each.verb in ("checkout", "restore") or each.command.program in ("mv", "cp")]
    restored = {path for each in restorers for path in each.located(each.effect.writes)}
    for each in reversed(before):
        if not each.invocation and restored.intersection(each.located(each.effect.writes)):
            return Aside.REVERTED if each.verb in ("checkout", "restore", "show") else Aside.ALTERED
    return None
