"""The world as the guard is shown it: where a call would run, and the answers to the guard's questions."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sayso import config
from sayso.guard.dangerous import DEFAULT, Danger, Place, Rules
from sayso.guard.decide import Decision
from sayso.guard.hazard import danger_of
from sayso.guard.questions import Answers, Classify, Exists, NamesOf, Question
from sayso.hosts.registry import hook_files, project_hook_files
from sayso.model.events import Call, Tool
from sayso.receipts.keys import machine_key_path
from sayso.session.guarding.handiwork import Handiwork
from sayso.session.guarding.losses import Losses
from sayso.session.guarding.only_copies import tree_of
from sayso.workspace.identity import entry, real


def place(project: str | Path) -> Place:
    """For a call that starts in the project's own folder."""
    folder, home = real(project), Path.home()
    root = tree_of(folder)
    hooks = [file for each in dict.fromkeys((folder, root or folder)) for file in project_hook_files(Path(each))]
    files = (config.home(), *hook_files(home), *hooks)
    protected = tuple(dict.fromkeys(name for file in files for name in (entry(file), real(file))))
    return Place(folder, root, real(home), protected, real(config.home()), real(machine_key_path()))


class Surroundings:
    """Answers the guard's questions about one event."""

    def __init__(
        self, project: str, handiwork: Handiwork | None = None, classify: Callable[[Any], object] = lambda _: None
    ) -> None:
        self._losses, self._classify = Losses(project, handiwork), classify
        self.answers: dict[Question, Any] = {}

    def settled(self, judge: Callable[[Answers], Decision]) -> Decision:
        while (decision := judge(self.answers)).questions:
            self.look(*decision.questions)
        return decision

    def look(self, *questions: Question) -> None:
        self.answers |= {question: self._answer(question) for question in questions}

    def named(self) -> list[str]:
        """The real names of the paths that were asked about."""
        asked = [each for each in self.answers if isinstance(each, NamesOf)]
        return [self.answers[each].get(path, (path, path))[1] for each in asked for path in each.paths]

    def _answer(self, question: Question) -> object:
        match question:
            case Exists():
                return os.path.exists(os.path.expanduser(question.path))
            case NamesOf():
                names = {path: _names(path) for path in question.paths if os.path.isabs(path)}
                return {path: found for path, found in names.items() if found != (path, path)}
            case Classify():
                return self._classify(json.loads(question.text))
        return self._losses.of(question)


def danger_in(text: str, cwd: Path, rules: Rules = DEFAULT) -> Danger | None:
    where = place(cwd)
    call, surroundings = Call("", Tool.SHELL, "", command=text), Surroundings(where.root or where.cwd)
    while isinstance(danger := danger_of(call, where, rules, surroundings.answers), list):
        surroundings.look(*danger)
    return danger


def _names(path: str) -> tuple[str, str]:
    followed = real(path)
    return entry(path) if followed != path else path, followed
