"""Programs whose job is to run another one, and how to find that other one in their arguments."""

import re
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from sayso.evidence.shell.arguments import is_option, names, read_option

Dialect = Literal["posix", "powershell", "cmd"]
SHELLS = names("sh bash zsh dash ksh ash fish")
ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")


class Wrapper(Struct, frozen=True):
    """Options are written as one string; each named in `valued`, `folder`, `env` or `script` takes a value."""

    words: str  # the program and its subcommands; `|` separates other spellings
    valued: str = ""
    folder: str = ""  # options that name the folder to run in
    env: str = ""  # options that set a variable
    script: str = ""  # options whose value is a shell line
    unless: str = ""  # options with which it runs nothing
    detach: str = ""  # options with which it does not wait
    operands: int = 0  # words of its own before the command
    remote: bool = False  # the command runs elsewhere, at the place that the first operand names
    dashes: bool = False  # the command comes only after `--`
    joins: bool = False  # it joins the command's words into a shell line
    package: bool = False  # the command may carry a version
    passes_exit: bool = True
    name: str = ""  # what `Command.wrappers` calls it, if not by its program


_UV = """--with -w --with-editable --with-requirements --python -p --project --package --extra --group --only-group
    --no-group --env-file --index --index-url --extra-index-url --from --cache-dir --config-file --color"""
_NODE = "-p --package --filter -F --workspace --registry --cache --node-options"
_CONTAINER = """-f --file -p --project-name --profile --env-file --project-directory --context -H --host -u --user
    -w --workdir --index -v --volume --volumes-from --mount --name --network --net --publish --platform --entrypoint
    -l --label -m --memory --cpus --gpus --add-host --cap-add --cap-drop --device --dns -h --hostname --ipc --link
    --pid --pull --restart --security-opt --shm-size --tmpfs --ulimit --userns --group-add --log-driver --runtime"""
_KUBE = "-n --namespace -c --container --context --kubeconfig --cluster"
_SSH = "-b -B -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"

WRAPPERS = (
    Wrapper("sudo|doas", "-u --user -g --group -h -p -C -r -t -T -U", folder="-D --chdir", unless="-l -v -e -k"),
    Wrapper("su|runuser", "-s --shell -g -u", script="-c --command", dashes=True),
    Wrapper("env", "-u --unset", folder="-C --chdir", script="-S --split-string"),
    Wrapper("time", "-f --format -o --output"),
    Wrapper("timeout|gtimeout", "-s --signal -k --kill-after", operands=1),
    Wrapper("command", unless="-v -V"),
    Wrapper("exec", "-a"),
    Wrapper("builtin|nohup|noglob|busybox|unbuffer|chronic|winpty|fakeroot|pkexec|cross-env|dbus-run-session"),
    Wrapper("setsid", detach="-f --fork"),
    Wrapper("nice|ionice", "-n --adjustment -c --class", unless="-p"),
    Wrapper("stdbuf", "-i -o -e"),
    Wrapper("caffeinate", "-t -w"),
    Wrapper("taskset|chroot", operands=1, unless="-p"),
    Wrapper("flock", "-w --timeout -E", script="-c --command", operands=1),
    Wrapper("strace|ltrace|valgrind", "-e -o -p -s"),
    Wrapper("sshpass", "-p -f -d"),
    Wrapper("watch", "-n --interval", joins=True, passes_exit=False),
    Wrapper("xargs", "-I -J -n -P -L -d -s -E -a --max-args --max-procs --delimiter --arg-file"),
    Wrapper("parallel", "-j --jobs -n -N -I", passes_exit=False),
    Wrapper("xvfb-run", "-s --server-args -n --server-num -e -f -w"),
    Wrapper("wsl", "-d --distribution -u --user", folder="--cd", unless="--unregister --install --export --import -t"),
    Wrapper("ssh", _SSH, operands=1, remote=True, joins=True, detach="-f"),
    Wrapper("uv run", _UV, folder="--directory"),
    Wrapper("uv tool run", _UV, folder="--directory", package=True),
    Wrapper("uvx", _UV, folder="--directory", package=True),
    Wrapper("pipx run", "--spec --python", package=True),
    Wrapper("poetry run", "-P --project", folder="-C --directory"),
    Wrapper("pipenv|pdm|hatch|rye|pixi run", "-p --project -e --env --environment"),
    Wrapper("conda|mamba|micromamba run", "-n --name -p --prefix", folder="--cwd"),
    Wrapper("coverage run", "--source --rcfile --include --omit --data-file --context --concurrency"),
    Wrapper("npx|bunx|pnpx", _NODE + " -w", folder="--prefix", script="-c --call", package=True),
    Wrapper("npm exec|x", _NODE + " -w", folder="--prefix", script="-c --call", package=True),
    Wrapper("pnpm|yarn exec|dlx", _NODE, folder="-C --dir --cwd", package=True),
    Wrapper("bun x", _NODE, folder="--cwd", package=True),
    Wrapper("c8|nyc", "-r --reporter -x --exclude -n --include"),
    Wrapper("dotenv|dotenvx run", "-f --file -e --env-file"),
    Wrapper("dotenv|env-cmd", "-e -f -c", env="-v"),
    Wrapper("bundle|rbenv|pyenv|asdf|composer|opam exec"),
    Wrapper("rustup run", operands=1),
    Wrapper("direnv exec", operands=1),
    Wrapper("mise|rtx exec|x", folder="-C --cd", script="-c --command", dashes=True),
    Wrapper("doppler|op|infisical run", dashes=True),
    Wrapper("sayso run", "--timeout", dashes=True),
    Wrapper("sayso prove", "--base --timeout --budget", passes_exit=False, name="sayso prove"),
    Wrapper("aws-vault|fnm exec", dashes=True),
    Wrapper("nix-shell", script="--run --command", dashes=True),
    Wrapper("docker|podman|nerdctl compose|container exec|run", _CONTAINER, env="-e --env", operands=1, remote=True,
            detach="-d --detach"),
    Wrapper("docker|podman|nerdctl|docker-compose|podman-compose exec|run", _CONTAINER, env="-e --env", operands=1,
            remote=True, detach="-d --detach"),
    Wrapper("kubectl|oc exec", _KUBE, operands=1, remote=True, dashes=True),
    Wrapper("heroku run", "-a --app -e --env", remote=True),
    Wrapper("railway run", "-s --service -e --environment"),
    Wrapper("fly|flyctl ssh console", "-a --app", script="-C --command", remote=True, dashes=True),
    Wrapper("gcloud compute ssh", "--zone --project", script="--command", remote=True, dashes=True),
    Wrapper("vagrant ssh", script="-c --command", remote=True, dashes=True),
    Wrapper("ansible", "-i -m -u -l -e", script="-a --args", unless="-C --check", remote=True, dashes=True),
    Wrapper("adb shell", "-s", remote=True, joins=True),
    Wrapper("git submodule foreach", joins=True),
)  # fmt: skip


class Inner(Struct, frozen=True):
    """What a wrapper runs: the words from `start` on, or `script`."""

    wrapper: str
    start: int = 0
    program: str = ""  # the word at `start`, less its version or option
    script: str | None = None
    dialect: Dialect = "posix"
    parameters: tuple[str, ...] = ()  # the script's `$0`, `$1`, ...
    options: frozenset[str] = frozenset()  # the shell's `errexit` and `pipefail`
    env: tuple[str, ...] = ()
    folder: str = ""
    remote: str = ""
    detached: bool = False
    passes_exit: bool = True


def program_of(word: str) -> str:
    name = word.replace("\\", "/").rpartition("/")[2] or word
    return name[:-4] if name.lower().endswith((".exe", ".cmd")) else name


def is_python(program: str) -> bool:
    return re.fullmatch(r"python[\d.]*|pypy3?|py", program) is not None


def shell_options(args: Sequence[str], options: frozenset[str]) -> frozenset[str]:
    """`options` after `set ARGS`."""
    for arg, following in zip(args, [*args[1:], ""], strict=False):
        if re.fullmatch(r"[-+][a-zA-Z]+", arg):
            named = {"errexit"} if "e" in arg else set()
            named |= {following} if arg.endswith("o") else set()
            options = options | named if arg[0] == "-" else options - named
    return options


def unwrap(argv: Sequence[str], stdin: str) -> Inner | None:
    """What `argv` runs, if it is a wrapper and the line says so."""
    program = program_of(argv[0])
    if program in SHELLS:
        return _shell(program, argv, stdin)
    if program == "eval":
        return Inner(program, script=" ".join(argv[1:]))
    if program.lower() in ("pwsh", "powershell", "cmd"):
        return _windows_shell(program.lower(), argv)
    if is_python(program):
        return _python_module(argv)
    for row in _BY_PROGRAM.get(program, ()):
        if inner := _apply(row, program, argv, stdin):
            return inner
    return None


def found_commands(argv: Sequence[str]) -> list[tuple[int, int]]:
    """Where each command that `find` runs on its results starts and ends."""
    spans, start = [], 0
    for position, arg in enumerate([*argv, ";"]):
        if not start and arg in ("-exec", "-execdir", "-ok", "-okdir"):
            start = position + 1
        elif start and arg in (";", "+"):
            spans += [(start, position)] if position > start else []
            start = 0
    return spans


def _apply(row: Wrapper, program: str, argv: Sequence[str], stdin: str) -> Inner | None:
    if (own := _own_arguments(row, argv)) is None:
        return None
    options, operands, position = own

    def given(these: str) -> list[str]:
        return [value for name, value in options if name in these.split()]

    if given(f"{row.unless} --help --version"):
        return None
    rest = argv[position:]
    script = next(iter(given(row.script)), None)
    if row.joins and script is None:
        script = " ".join(rest) or stdin or None
    if script is None and not rest:
        return None
    return Inner(
        row.name or program,
        position,
        re.sub(r"(?<=.)(?:@|==).*", "", rest[0]) if row.package and rest else "",
        script,
        env=tuple(given(row.env)),
        folder="".join(given(row.folder)[-1:]),
        remote=[*operands, program][0] if row.remote else "",
        detached=bool(given(row.detach)),
        passes_exit=row.passes_exit,
    )


def _own_arguments(row: Wrapper, argv: Sequence[str]) -> tuple[list[tuple[str, str]], list[str], int] | None:
    """The options and operands of the wrapper, and where the rest starts. None for another of its subcommands."""
    subcommands = row.words.split()[1:]
    valued = names(f"{row.valued} {row.folder} {row.env} {row.script}")
    options: list[tuple[str, str]] = []
    operands: list[str] = []
    position, dashes = 1, False
    while position < len(argv) and not dashes:
        arg = argv[position]
        if arg != "--" and is_option(arg):
            found, position = read_option(argv, position, valued)
            options += found
            continue
        if subcommands:
            if arg not in subcommands.pop(0).split("|"):
                return None
        elif arg == "--":
            dashes = len(operands) >= row.operands
        elif len(operands) < row.operands or row.dashes:
            operands.append(arg)
        else:
            break
        position += 1
    return None if subcommands else (options, operands, position)


def _shell(program: str, argv: Sequence[str], stdin: str) -> Inner | None:
    letters, position = "", 1
    while position < len(argv) and argv[position].startswith(("-", "+")):
        arg = argv[position]
        short = "" if arg.startswith("--") else arg[1:]
        letters += short
        position += 2 if short.endswith(("o", "O")) or arg in ("--rcfile", "--init-file") else 1
    rest = tuple(argv[position:])
    options = shell_options(argv[1:position], frozenset())
    if "n" in letters:  # only checks the syntax
        return None
    if "c" in letters and rest:
        return Inner(program, script=rest[0], parameters=rest[1:], options=options)
    if stdin and ("s" in letters or not rest):
        return Inner(program, script=stdin, parameters=(program, *rest), options=options)
    return None


def _windows_shell(program: str, argv: Sequence[str]) -> Inner | None:
    for position, arg in enumerate(argv[:-1]):
        if arg.lower() in ("-c", "-command", "/c", "//c", "/k"):
            script = " ".join(argv[position + 1 :])
            return Inner(program, script=script, dialect="cmd" if program == "cmd" else "powershell")
    return None


def _python_module(argv: Sequence[str]) -> Inner | None:
    position = 1
    while position < len(argv) and is_option(argv[position]):
        options, position = read_option(argv, position, ("-m", "-c", "-W", "-X"))
        name, value = options[-1]
        if name in ("-m", "-c"):
            return Inner("python", position - 1, value) if name == "-m" and value else None
    return None


_BY_PROGRAM: dict[str, list[Wrapper]] = {}
for _row in WRAPPERS:
    for _program in _row.words.split()[0].split("|"):
        _BY_PROGRAM.setdefault(_program, []).append(_row)
