"""What holds of a worker on every system, and who can reach one on Windows."""

import json
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from sayso.hook import courier
from sayso.session import workers
from tests.hook.rig import eventually

windows_only = pytest.mark.skipif(sys.platform != "win32", reason="named pipes are Windows's")


def test_one_worker_serves_a_session_and_leaves_nothing_when_it_ends(warm):
    warm.prompt()
    first = warm.worker()
    warm.shell("cat log", "é" * 300_000, name="long")
    assert first and warm.worker() == first
    warm.fire("SessionEnd")
    eventually(lambda: not any(workers.folder().iterdir()))
    assert (warm.calls(), warm.gaps()) == ({"long": 1}, [])


def test_racing_hooks_are_each_recorded_once(warm):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda name: warm.shell("ls", name=name), "abc"))
    assert (warm.calls(), warm.gaps(), len(workers.live())) == (dict.fromkeys("abc", 1), [], 1)


def test_a_killed_worker_is_replaced(warm):
    warm.prompt()
    os.kill(warm.worker(), signal.SIGTERM)
    eventually(lambda: not workers.live())
    assert workers.prune(dry_run=True) == 1
    warm.run_tests()
    assert warm.worker()
    assert (warm.verdict(), warm.gaps()) == ("verified", [])


@pytest.mark.parametrize("text", ["plain", "é ✓ 🎉 \\é"])
def test_a_reply_in_ascii_is_the_same_json(text):
    assert json.loads(courier.in_ascii(json.dumps([text], ensure_ascii=False).encode()).decode("ascii")) == [text]


@windows_only
def test_the_pipe_admits_one_account(tmp_path):
    import ctypes

    from sayso.hook.named_pipe import Listener

    listener = Listener(str(tmp_path / "place"))
    security, descriptor, text = ctypes.WinDLL("advapi32"), ctypes.create_string_buffer(4096), ctypes.c_wchar_p()
    handle, access_list = ctypes.c_void_p(listener._next.handle), 4
    assert security.GetKernelObjectSecurity(handle, access_list, descriptor, 4096, ctypes.byref(ctypes.c_ulong()))
    security.ConvertSecurityDescriptorToStringSecurityDescriptorW(descriptor, 1, access_list, ctypes.byref(text), None)
    listener.close()
    (entry,) = text.value.split("(")[1:]
    assert entry.startswith("A;") and not entry.endswith((";WD)", ";AN)", ";AU)", ";BU)"))


@windows_only
def test_a_pipe_that_does_not_know_the_secret_is_sent_nothing(warm):
    from sayso.hook.named_pipe import Listener

    warm.prompt()
    (place,) = (path for path in workers.folder().iterdir() if not path.suffix)
    warm.fire("SessionEnd")
    eventually(lambda: not place.exists())
    other = Listener(str(place))
    with ThreadPoolExecutor(1) as pool:
        hook = pool.submit(warm.shell, "ls", name="one")
        assert other.called(60)
        with other.accept() as line:
            line.settimeout(60)
            line.sendall(b"guess 1")
            with pytest.raises(BrokenPipeError):
                line.recv(1 << 16)
        hook.result()
    other.close()
    assert warm.calls() == {"one": 1}
