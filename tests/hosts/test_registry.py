import os

import pytest

from sayso.errors import SaysoError
from sayso.hosts import registry


def test_a_line_that_names_an_unknown_host_says_how_to_mend_it():
    assert registry.hooks("vim") is None
    with pytest.raises(SaysoError, match="sayso init"):
        registry.hooks_for("vim", b"{}")


@pytest.mark.parametrize("name", [name for name, host in registry.HOSTS.items() if host.has_hooks])
def test_each_host_reads_its_own_sample(name, tmp_path):
    payload = registry.setup(name).sample_payload("s", tmp_path)
    session = registry.hooks_for(name, payload).read_payload(payload, {}).session
    assert (session.host, session.id, session.root) == (name, "s", tmp_path.as_posix())


def test_a_pipe_is_refused_rather_than_waited_on(tmp_path):
    os.mkfifo(tmp_path / "pipe.jsonl")
    with pytest.raises(SaysoError, match="not a regular file"):
        registry.reader_for(tmp_path / "pipe.jsonl")
