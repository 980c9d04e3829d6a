"""A call that went on in the background. Its host names it by a process or a task, and tells of it in pieces."""

from dataclasses import dataclass

from sayso.model.events import CallUpdated, Result, Status


@dataclass
class Job:
    call_id: str
    shown: str = ""  # the output that has been handed on
    log: str = ""
    status: Status = Status.RUNNING
    exit_code: int | None = None

    def news(self, output: str = "", end: Result | None = None) -> CallUpdated:
        """From a look that shows the output from its start. With no `end`, a job that has ended is not reopened."""
        if end:
            self.status, self.exit_code = end.status, end.exit_code
        unseen, self.shown = output.removeprefix(self.shown), output or self.shown
        return CallUpdated(self.call_id, Result(self.status, self.exit_code, unseen, log=self.log))
