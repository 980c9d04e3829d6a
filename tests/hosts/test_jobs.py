from itertools import accumulate

from hypothesis import given
from hypothesis import strategies as st

from sayso.hosts.jobs import Job
from sayso.model.events import Result, Status


@given(st.lists(st.text()))
def test_looks_that_each_start_at_the_beginning_hand_on_the_output_once(pieces):
    job = Job("call")
    assert "".join(job.news(look).result.output for look in accumulate(pieces)) == "".join(pieces)


def test_a_late_look_does_not_reopen_a_job():
    job = Job("call")
    job.news(end=Result(Status.FAILED, 2))
    assert job.news("late").result == Result(Status.FAILED, 2, "late")
