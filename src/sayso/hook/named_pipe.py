"""The line between a hook and its worker on Windows: a named pipe that behaves as the socket does elsewhere.

- The pipe admits only the account that made it, and no other machine.
- Anyone can list pipes, and take the name of one that has gone. So a file in the workers' folder stands in the
  socket's place, with the pipe's random name and a secret, and a hook sends nothing until it is greeted with that.

Like the courier, this is loaded outside its package.
"""

import sys

assert sys.platform == "win32"

import _winapi as win  # noqa: E402
import os  # noqa: E402
import time  # noqa: E402

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ctypes

_BUFFER = 1 << 16
_LOCAL_ONLY = 0x8  # PIPE_REJECT_REMOTE_CLIENTS
_NO_IMPERSONATION = 0x110000  # SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION
_TOKEN_QUERY, _TOKEN_OWNER = 0x8, 4


class PipeLine:
    """Each `sendall` is one message, and `recv` gives an empty piece at a message's end."""

    def __init__(self, handle: int, seconds: float = 0) -> None:
        self.handle, self._seconds, self._at_end = handle, seconds, False

    def __enter__(self) -> "PipeLine":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def settimeout(self, seconds: float) -> None:
        self._seconds = seconds

    def sendall(self, message: bytes) -> None:
        self._at_end = False
        self._finish(win.WriteFile(self.handle, message, overlapped=True)[0])

    def shutdown(self, how: int) -> None:
        """The message's own end has said it."""

    def recv(self, most: int) -> bytes:
        if self._at_end:
            return b""
        reading = win.ReadFile(self.handle, most, overlapped=True)[0]
        self._at_end = self._finish(reading) != win.ERROR_MORE_DATA
        return reading.getbuffer() or b""

    def close(self) -> None:
        handle, self.handle = self.handle, 0
        if handle:
            win.CloseHandle(handle)

    def _finish(self, work: "win.Overlapped") -> int:
        if not _is_done(work, self._seconds):
            work.cancel()
            work.GetOverlappedResult(True)
            raise TimeoutError
        return work.GetOverlappedResult(True)[1]


def _is_done(work: "win.Overlapped", seconds: float) -> bool:
    return win.WaitForSingleObject(work.event, int(seconds * 1000)) == win.WAIT_OBJECT_0


class Listener:
    """Raises `FileExistsError` if another worker has the place."""

    def __init__(self, place: str) -> None:
        self._name, self.secret = rf"\\.\pipe\sayso-{os.urandom(16).hex()}", os.urandom(16).hex().encode()
        self._access = _owner_only()
        self._open(win.FILE_FLAG_FIRST_PIPE_INSTANCE)
        draft = f"{place}-{os.getpid()}"
        with open(draft, "wb") as file:
            file.write(b"%s %s" % (self._name.encode(), self.secret))
        try:
            os.rename(draft, place)  # on Windows, this replaces nothing
        except OSError:
            os.unlink(draft)
            raise

    def _open(self, first: int = 0) -> None:
        from ctypes import addressof

        opening = win.PIPE_ACCESS_DUPLEX | win.FILE_FLAG_OVERLAPPED | first
        mode = win.PIPE_TYPE_MESSAGE | win.PIPE_READMODE_MESSAGE | _LOCAL_ONLY
        limits = win.PIPE_UNLIMITED_INSTANCES, _BUFFER, _BUFFER, 0
        self._next = PipeLine(win.CreateNamedPipe(self._name, opening, mode, *limits, addressof(self._access)))
        try:
            self._call: win.Overlapped | None = win.ConnectNamedPipe(self._next.handle, overlapped=True)
        except BrokenPipeError:  # a hook has come and gone already
            self._call = None

    def called(self, within: float) -> bool:
        return self._call is None or _is_done(self._call, within)

    def accept(self) -> PipeLine:
        line = self._next
        self._open()
        return line

    def close(self) -> None:
        if self._call:
            self._call.cancel()
        self._next.close()


def _owner_only() -> "ctypes.Structure":
    """By default, everyone may read a pipe. The owner of an elevated process is one that the plain account is not."""
    import ctypes

    class Attributes(ctypes.Structure):
        _fields_ = (("size", ctypes.c_ulong), ("descriptor", ctypes.c_void_p), ("inherited", ctypes.c_int))

    security, pointer, to = ctypes.WinDLL("advapi32", use_last_error=True), ctypes.c_void_p, ctypes.byref
    token, owner, name, descriptor = pointer(), (pointer * 32)(), ctypes.c_wchar_p(), pointer()
    if not (
        security.OpenProcessToken(pointer(win.GetCurrentProcess()), _TOKEN_QUERY, to(token))
        and security.GetTokenInformation(token, _TOKEN_OWNER, owner, ctypes.sizeof(owner), to(ctypes.c_ulong()))
        and security.ConvertSidToStringSidW(pointer(owner[0]), to(name))
        and security.ConvertStringSecurityDescriptorToSecurityDescriptorW(
            f"D:P(A;;GA;;;{name.value})", 1, to(descriptor), None
        )
    ):
        raise ctypes.WinError(ctypes.get_last_error())
    win.CloseHandle(token.value or 0)
    return Attributes(ctypes.sizeof(Attributes), descriptor, False)


def greeted(place: str, argv: list[str], env: dict[bytes, bytes], seconds: float) -> tuple[PipeLine, int] | None:
    """A line to the worker, which `argv` starts if need be, and its process id. None if it was on its way out."""
    line, secret = _connected(place, seconds) or _launch(place, argv, env, seconds)
    try:
        said, _, pid = line.recv(64).partition(b" ")
    except ConnectionError:
        line.close()
        return None
    except TimeoutError:
        _remove(place)  # it may only be busy, and leaves when it finds its file gone
        line.close()
        raise
    if said != secret:
        _remove(place)
        line.close()
        return None
    return line, int(pid)


def _connected(place: str, seconds: float) -> tuple[PipeLine, bytes] | None:
    """None if no worker listens there."""
    try:
        with open(place, "rb", buffering=0) as file:
            address, _, secret = file.read().partition(b" ")
    except FileNotFoundError:
        return None
    name, deadline = address.decode("ascii", "replace"), time.monotonic() + seconds
    access, opening = win.GENERIC_READ | win.GENERIC_WRITE, win.FILE_FLAG_OVERLAPPED | _NO_IMPERSONATION
    while secret and name.startswith(r"\\.\pipe\sayso-") and name[15:].isalnum():
        try:
            handle = win.CreateFile(name, access, 0, win.NULL, win.OPEN_EXISTING, opening, win.NULL)
        except FileNotFoundError:
            break
        except OSError as error:
            if error.winerror != win.ERROR_PIPE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.005)
        else:
            win.SetNamedPipeHandleState(handle, win.PIPE_READMODE_MESSAGE, None, None)
            return PipeLine(handle, seconds), secret
    _remove(place)
    return None


def _launch(place: str, argv: list[str], env: dict[bytes, bytes], seconds: float) -> tuple[PipeLine, bytes]:
    import subprocess

    def start(more: int) -> "subprocess.Popen[bytes]":
        # With no console at all, each git that it ran would open a window.
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP | more
        null, kept = subprocess.DEVNULL, {os.fsdecode(name): os.fsdecode(value) for name, value in env.items()}
        return subprocess.Popen(argv, stdin=null, stdout=null, stderr=null, env=kept, creationflags=flags)

    try:
        worker = start(subprocess.CREATE_BREAKAWAY_FROM_JOB)  # a host may end its hook's whole job
    except PermissionError:
        worker = start(0)
    deadline = time.monotonic() + seconds
    while True:
        is_over = worker.poll() is not None or time.monotonic() > deadline  # a racing hook's worker may have won
        if found := _connected(place, seconds):
            return found
        if is_over:
            raise TimeoutError("no worker came up")
        time.sleep(0.01)


def _remove(place: str) -> None:
    try:  # noqa: SIM105
        os.unlink(place)
    except OSError:
        pass
