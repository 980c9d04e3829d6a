"""Carries one payload to its session's worker, or to an engine in this process, and prints the reply.

- The worker speaks first, with its process id. Until then nothing was sent, so this process can take over.
- Once the payload is sent, no reply means a gap. Only a call that the record can tell from its twin is tried again.

Every hook pays for this module's imports, so it is loaded outside its package and uses only what Python starts with.
"""

import _socket
import marshal
import sys

if sys.platform == "win32":
    import os

    if __package__:
        from sayso.hook import named_pipe
    else:
        named_pipe = __import__("named_pipe")
    Line = named_pipe.PipeLine
    os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"  # or a `git.exe` in the project would run in git's place
    _ENVIRON = {os.fsencode(name): os.fsencode(value) for name, value in os.environ.items()}
else:
    import posix as os

    Line = _socket.socket
    _ENVIRON = os.environ

GREETING_SECONDS = 5.0
REPLY_SECONDS = 20.0
IDLE_SECONDS = 600.0
MOST_READ = 32 << 20  # all that a host's reader accepts
MOST_SENT = 4 << 20  # a larger payload would leave the worker large

# All that a worker keeps of the host's environment: where things are, and none of the host's credentials.
_LASTING: tuple[bytes, ...] = (b"HOME", b"PATH", b"LANG", b"LC_ALL", b"LC_CTYPE", b"TZ")
_LASTING += (b"LD_LIBRARY_PATH", b"DYLD_LIBRARY_PATH")
if sys.platform == "win32":
    _LASTING += (b"SYSTEMROOT", b"SYSTEMDRIVE", b"WINDIR", b"COMSPEC", b"PATHEXT", b"TEMP", b"TMP", b"USERNAME")
    _LASTING += (b"USERPROFILE", b"HOMEDRIVE", b"HOMEPATH", b"APPDATA", b"LOCALAPPDATA", b"PROGRAMDATA")
    _LASTING += (b"NODEFAULTCURRENTDIRECTORYINEXEPATH", *(name for name in _ENVIRON if name.startswith(b"WINE")))
# These are lent for one hook, with any variable that the operator's settings name.
_NAMES = (*_LASTING, b"TMPDIR", b"USER", b"LOGNAME", b"SUDO_UID", b"GIT_EXEC_PATH", b"SSL_CERT_FILE")
_STARTS = (b"SAYSO_", b"XDG_", b"LC_", b"GIT_CONFIG_", b"GIT_ATTR_", b"GIT_CEILING_", b"GIT_DISCOVERY_")
_ENDS = (b"_DIR", b"_HOME")
# Each host's first hook, and a reply to it that carries a message. The second reaches the user only through the agent.
_ALARMS = {
    b'"SessionStart"': b'{"systemMessage": "%s"}',
    b'"sessionStart"': b'{"additional_context": "%s"}',
    b'"source":"new"': b'{"type": "progress", "message": "%s"}',
}
_BROKEN = b"sayso is not checking this session: its Python cannot load it. Install it again, and run: sayso init"
_HERE = __file__[: -len("courier.py")]
_PACKAGES = _HERE[: -len("/sayso/hook/")]
_WORKER = "--worker"
_SESSION_FIELDS = (b'"conversation_id"', b'"session_id"', b'"sessionId"')


class Unanswered(Exception):
    """The worker had the payload, and may have recorded any part of it."""

    def __init__(self, reason: str, retry: bool) -> None:
        self.reason, self.retry = reason, retry


class Input:
    """Standard input, as far as the end of its JSON object. Some hosts leave the pipe open after that."""

    def __init__(self) -> None:
        self._depth, self._in_string, self._escape, self._whole = 0, False, b"", False

    def read(self, most: int) -> bytes:
        pieces = []
        while most and not self._whole and (piece := os.read(0, min(most, 1 << 16))):
            pieces.append(piece)
            most -= len(piece)
            self._follow(piece)
        return b"".join(pieces)

    def _follow(self, piece: bytes) -> None:
        plain = (self._escape + piece).replace(b"\\\\", b"").replace(b'\\"', b"")
        self._escape = b"\\" if plain.endswith(b"\\") else b""
        parts = plain.split(b'"')
        outside = b"".join(parts[self._in_string :: 2])
        self._in_string ^= len(parts) % 2 == 0
        self._depth += outside.count(b"{") - outside.count(b"}")
        self._whole = self._depth == 0 and b"}" in outside


def main() -> None:
    """Also the program `sayso-hook`, on which a hook line falls back."""
    if len(sys.argv) < 2:
        sys.exit("usage: sayso-hook HOST. The hooks that `sayso init` writes run this, with a payload as its input.")
    if sys.argv[1] == _WORKER:
        _find_packages()
        from sayso.hook import worker

        return worker.main(*sys.argv[2:])
    _change_python()
    if sys.platform == "win32":
        __import__("msvcrt").setmode(0, os.O_BINARY)
    host, given = sys.argv[1], Input()
    payload = given.read(MOST_READ)
    if len(payload) == MOST_READ:
        payload = _shortened(payload, given)
    session, lost = session_in(payload), None
    try:
        reply = through_worker(host, session, payload)
    except Unanswered as error:
        reply, lost = None, error
    if reply is None:
        try:
            reply = _in_process(host, session, payload, lost)
        except ImportError as error:
            print(f"sayso cannot be loaded by {sys.executable}: {error}", file=sys.stderr, flush=True)
            reply = _alarm(payload)
    sys.stdout.buffer.write(in_ascii(reply) if sys.platform == "win32" else reply)
    sys.stdout.buffer.flush()
    os._exit(0)  # tearing Python down takes a tenth of a hook's time


def in_ascii(reply: bytes) -> bytes:
    """The same JSON. PowerShell passes a program's output through the console's code page."""
    if reply.isascii():
        return reply
    units = memoryview(reply.decode().encode("utf-16"))[2:].cast("H")
    return b"".join(b"%c" % unit if unit < 128 else b"\\u%04x" % unit for unit in units)


def _alarm(payload: bytes) -> bytes:
    """Said once, as a session starts."""
    return next((form % _BROKEN for sign, form in _ALARMS.items() if sign in payload), b"")


def session_in(payload: bytes) -> str:
    """A guess that is good enough to choose a worker by, since any worker can serve any session."""
    at, field = min((payload.find(field) % (len(payload) + 1), field) for field in _SESSION_FIELDS)
    parts = payload[at + len(field) : at + 300].split(b'"', 2)
    return parts[1].decode("utf-8", "replace") if len(parts) == 3 and parts[0].strip() == b":" else ""


def _find_packages() -> None:
    """The hook line starts Python without them, and so isolated that it would miss those of `pip install --user`."""
    import site

    if sys.flags.no_site:
        sys.path.append(_PACKAGES)
        site.main()


def _change_python() -> None:
    """When a link to Python has moved on to a new version, go back to the one that sayso was installed for."""
    name, _, last = _PACKAGES.rpartition("/")
    name = name.rpartition("/")[2]
    if (
        last != "site-packages"
        or not name.startswith("python3.")
        or name.rstrip("t") == f"python3.{sys.version_info.minor}"
    ):
        return
    from os.path import realpath
    from shutil import which

    beside = realpath(sys.executable).rpartition("/")[0]
    python = which(name, path=beside) or which(name)
    if python and python != sys.executable:
        try:  # noqa: SIM105
            os.execv(python, [python, "-I", "-S", f"{_HERE}client.py", *sys.argv[1:]])
        except OSError:
            pass


def _shortened(start: bytes, rest: Input) -> bytes:
    try:
        _find_packages()
        from sayso.hook.oversize import shortened

        return shortened(start, rest.read, MOST_READ)
    finally:
        while rest.read(1 << 20):
            pass  # or the host would meet a broken pipe


def _in_process(host: str, session: str, payload: bytes, lost: Unanswered | None) -> bytes:
    from os import environ

    _find_packages()
    from sayso.session.hooks import Engine

    engine = Engine()
    if lost:
        reply = engine.recover(host, payload, environ, lost.reason, retry=lost.retry)
    else:
        reply = engine.respond(host, payload, environ, session)
    engine.tidy()
    engine.close()
    return reply.encode()


def through_worker(host: str, session: str, payload: bytes) -> bytes | None:
    """None if no worker has seen the payload."""
    if not (sys.platform == "win32" or hasattr(_socket, "AF_UNIX")) or not session or len(payload) > MOST_SENT:
        return None
    try:
        idle = float(_ENVIRON.get(b"SAYSO_WORKER_IDLE") or IDLE_SECONDS)
    except ValueError:
        idle = IDLE_SECONDS
    if not idle > 0:
        return None
    # Two installed copies of sayso never share a worker.
    name = "%x" % (int.from_bytes(ascii((host, session, sys.executable, __file__)).encode()) % (2**89 - 1))
    try:
        here = os.getcwd()
    except OSError:
        here = "/"  # the project was deleted
    argv = [sys.executable, "-I", "-S", f"{_HERE}client.py", _WORKER, name, host, session.encode().hex(), str(idle)]
    try:
        _enter_folder()  # a socket's path is limited to about 100 bytes, so it goes by a relative one
        try:
            env = _lent()
            greeted = _greeted(name, argv) or _greeted(name, argv)
        finally:
            os.chdir(here)
    except OSError:
        return None
    return greeted and _exchange(*greeted, marshal.dumps((host, payload, env, here)))


def _lent() -> dict[bytes, bytes]:
    try:
        with open("../config.toml", "rb", buffering=0) as file:
            named = set(file.read().replace(b"'", b'"').split(b'"'))
    except OSError:
        named = set()
    if sys.platform == "win32":
        named = {name.upper() for name in named}
    return {
        k: v for k, v in _ENVIRON.items() if k in _NAMES or k in named or k.startswith(_STARTS) or k.endswith(_ENDS)
    }


def _lasting() -> dict[bytes, bytes]:
    return {name: _ENVIRON[name] for name in _LASTING if name in _ENVIRON}


if sys.platform == "win32":

    def _enter_folder() -> None:
        home = os.path.expanduser(os.environ.get("SAYSO_HOME") or "~/.sayso")
        for step in (home, f"{home}/workers"):
            os.makedirs(step, 0o700, exist_ok=True)
        if os.lstat(step).st_reparse_tag:
            raise OSError("the folder is a link")
        os.chdir(step)

    def _greeted(name: str, argv: list[str]) -> tuple[Line, int] | None:
        return named_pipe.greeted(name, argv, _lasting(), GREETING_SECONDS)

else:

    def _enter_folder() -> None:
        home = os.environ.get(b"SAYSO_HOME") or b"~/.sayso"
        if home.startswith(b"~"):
            if home[1:2] not in b"/" or not os.environ.get(b"HOME"):
                raise OSError("the home folder would have to be looked up")
            home = os.environ[b"HOME"] + home[1:]
        folder = home + b"/workers"
        if not os.access(folder, os.F_OK):
            for step in (home, folder):
                try:  # noqa: SIM105
                    os.mkdir(step, 0o700)
                except FileExistsError:
                    pass
        status = os.lstat(folder)
        if status.st_uid != os.geteuid() or status.st_mode & 0o170077 != 0o040000:
            raise OSError("the folder is a link, or others can enter it")
        os.chdir(folder)

    def connected(name: str) -> _socket.socket | None:
        """None if no worker listens there."""
        line = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
        line.settimeout(GREETING_SECONDS)
        try:
            line.connect(name)
        except (FileNotFoundError, ConnectionRefusedError):
            line.close()
            return None
        return line

    def _greeted(name: str, argv: list[str]) -> tuple[_socket.socket, int] | None:
        """A line to the worker, and its process id. None if the worker was on its way out."""
        line = connected(name) or _launch(name, argv)
        try:
            greeting = line.recv(32)
        except ConnectionError:
            greeting = b""
        except TimeoutError:
            # It may only be busy, so it is not killed. It leaves when it finds its socket gone.
            os.unlink(name)  # before the line closes, or the worker would take this for a hook that was cut off
            line.close()
            raise
        return (line, int(greeting)) if greeting else None

    def _launch(name: str, argv: list[str]) -> _socket.socket:
        """The socket is made here and handed over, so a racing hook finds it at once and starts no second worker."""
        import fcntl
        import time

        lock = os.open(".", os.O_RDONLY)
        try:
            for _ in range(400):
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    time.sleep(0.005)
            else:
                raise TimeoutError("another hook is stuck while starting a worker")
            if line := connected(name):
                return line
            if os.access(name, os.F_OK):
                os.unlink(name)
            listener = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
            listener.bind(name)
            os.chmod(name, 0o600)
            listener.listen(128)
            line = connected(name)
            if line is None:
                raise OSError("the socket was removed")
            if os.fork() == 0:
                _become_worker(listener.fileno(), argv)
            listener.close()
            return line
        finally:
            os.close(lock)

    def _become_worker(listener: int, argv: list[str]) -> None:
        try:
            os.setsid()
            # Hosts wait until a hook's pipes are closed. The socket takes the place of standard input.
            null = os.open("/dev/null", os.O_RDWR)
            for source, target in ((listener, 0), (null, 1), (null, 2)):
                os.dup2(source, target)
            os.execve(sys.executable, argv, _lasting())
        finally:
            os._exit(1)


def _exchange(line: Line, pid: int, request: bytes) -> bytes:
    try:
        line.settimeout(REPLY_SECONDS)
        line.sendall(request)
        line.shutdown(_socket.SHUT_WR)
        reply: bytes = marshal.loads(received(line))
    except TimeoutError:
        try:  # noqa: SIM105
            os.kill(pid, 9)  # the line is still open, so the id is still the worker's
        except OSError:
            pass
        raise Unanswered(f"the worker gave no answer in {REPLY_SECONDS:g} seconds and was ended", False) from None
    except (OSError, EOFError, ValueError):
        raise Unanswered("the worker died while it handled a hook", True) from None
    return reply


def received(line: Line) -> bytes:
    """All that the other side sends."""
    pieces = []
    while piece := line.recv(1 << 16):
        pieces.append(piece)
    return b"".join(pieces)
