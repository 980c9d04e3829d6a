"""Whether a call is dangerous, by its text and by what the disk holds."""

from collections.abc import Callable

from msgspec.structs import replace

from sayso.evidence.paths import join
from sayso.guard.dangerous import Danger, Place, Rules, assess, lost_by, paths_in, protects, stakes_in
from sayso.guard.dangerous.stakes import Loss, Losses, Removed, Stake
from sayso.guard.dangerous.targets import locate
from sayso.guard.questions import Answers, NamesOf, Question
from sayso.model.events import Call, Tool


def danger_of(
    call: Call, place: Place, rules: Rules, answers: Answers, knows: Callable[[str], bool] = lambda _: False
) -> Danger | list[Question] | None:
    """Or else the questions to answer first. `knows` tells whether the agent has seen or written a file."""
    if call.tool not in (Tool.SHELL, Tool.WRITE, Tool.READ):
        return None
    paths = tuple(join(place.cwd, path) for path in call.paths)
    spelt = NamesOf(paths_in(call.command, place) if call.tool is Tool.SHELL else paths)
    if spelt not in answers:
        return [spelt]
    place = replace(place, names=answers[spelt])
    stakes = stakes_in(call.command, place, rules) if call.tool is Tool.SHELL else _deleted_by_tool(call, place)
    edits = {stake for stake in stakes if isinstance(stake, Removed) and stake.rewritten and knows(stake.path)}
    if questions := [stake for stake in stakes if stake not in edits and stake not in answers]:
        return list(questions)
    losses = {stake: Loss() if stake in edits else answers[stake] for stake in stakes}
    if call.tool is Tool.SHELL:
        return assess(call.command, place, rules, losses)
    return _lost_by_tool(call, rules, losses) or protects(paths, place, rules, writes=call.tool is Tool.WRITE)


def _lost_by_tool(call: Call, rules: Rules, losses: Losses) -> Danger | None:
    rule = next((each for each in rules if each.id == "files.only-copy"), None)
    return lost_by(call.name, rule, losses.values()) if rule and any(loss.names for loss in losses.values()) else None


def _deleted_by_tool(call: Call, place: Place) -> list[Stake]:
    """A patch that also writes a file is taken to move or rewrite what it deletes."""
    if any(edit.action in ("create", "write") for edit in call.edits):
        return []
    targets = (locate(edit.path, "", place) for edit in call.edits if edit.action == "delete")
    return [Removed(target.path, temporary=target.temporary) for target in targets]
