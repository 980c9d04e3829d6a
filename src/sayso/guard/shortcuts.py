"""Ways to a green result that prove less: a test skipped, deleted or deselected, and hooks bypassed."""

from collections.abc import Container

from sayso.evidence.completions import Completion
from sayso.evidence.paths import relative
from sayso.evidence.runners.records import Purpose
from sayso.evidence.shell.git import git_action
from sayso.evidence.timeline import Step
from sayso.guard.calls import brief, is_scratch


def shortcuts(step: Step, root: str, failing: bool, created: Container[str]) -> list[str]:
    """`failing`: the last test run failed. A test file that the session `created` is the agent's to remove."""
    found = [
        each.describe(relative(each.path, root))
        for each in step.weakenings
        if each.how != "bent"
        and not (each.how == "deleted" and each.path in created and not failing)
        and not is_scratch(each.path, root)
    ][:3]
    for execution in step.executions:
        if execution.completion in (Completion.FAILED, Completion.SKIPPED):
            continue
        if (action := git_action(execution.command)) and action.skips_hooks:
            found.append(f"git {action.verb} bypassed the repository's hooks")
        if failing and (run := execution.invocation) and run.excludes and Purpose.TESTS in run.purposes:
            found.append(f"after a failure, tests were left out with {' '.join(run.excludes)}")
    return [brief(text, 200) for text in dict.fromkeys(found)][:5]
