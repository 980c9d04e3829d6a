"""How well-known programs take their arguments, and patterns that pick out one use of a program."""

from fnmatch import fnmatchcase
from functools import lru_cache

from msgspec import Struct

from sayso.evidence.shell.arguments import Arguments, names, split
from sayso.evidence.shell.git import git_action
from sayso.evidence.shell.line import Command

# The options that take a value, which must not be mistaken for an operand.
_VALUED_BY_PROGRAMS = {
    "head tail": "-n -c --lines --bytes",
    "grep egrep fgrep zgrep": "-e -f -m -A -B -C -d --regexp --file --include --exclude --exclude-dir --max-count",
    "rg ag ack": """-e -f -m -A -B -C -g -t -T -r -M -j --regexp --file --glob --iglob --type --type-not --replace
        --max-count --context --after-context --before-context --max-depth --sort --color""",
    "sed gsed": "-e -f --expression --file",
    "awk gawk": "-F -v -f -i",
    "perl ruby": "-e -E -I -M",
    "jq yq": "-f --arg --argjson --indent",
    "cut": "-d -f -c -b",
    "sort": "-k -t -o -S -T --output",
    "nl": "-b -n -s -v -w",
    "od xxd hexdump": "-t -A -N -j -l -s -c -n",
    "stat": "-c -f --format",
    "diff": "-U -x --exclude --label",
    "bat": "-r -l --line-range --language --style",
    "cp mv ln install": "-t --target-directory -S -m -o -g",
    "touch": "-d -r -t",
    "mkdir": "-m --mode",
    "truncate shred": "-s --size -r -n",
    "patch": "-p -i -d -o -r -F",
    "tar": "-f --file -C --directory --exclude -T",
    "rsync": "-e --rsh --exclude --include --filter -f --exclude-from --files-from --port",
    "scp sftp ssh": "-P -i -o -F -J -l -c -L -R -D",
    "curl": """-o --output -X --request -H --header -d --data --data-raw --data-binary --data-urlencode --json -F --form
        -T --upload-file -u --user -A --user-agent -e -b --cookie -c --cookie-jar -w --write-out -m --max-time -x
        --proxy --connect-timeout --retry --retry-delay -D --dump-header --url --cacert --cert --key --resolve
        -K -r""",
    "wget": "-O --output-document -P -o -T -t -U --header --post-data --post-file --body-file --method --user",
    "npm pnpm yarn bun": "--prefix -C --dir --cwd --filter -F --workspace --registry --tag --otp",
    "pip pip3 uv poetry": "--directory --project --python -r -c -i --index-url",
    "cargo": "--manifest-path -p --package --config -Z",
    "make gmake just task": "-C -f --file --directory",
    "docker podman nerdctl docker-compose podman-compose": """-f --file -p --project-name --profile --env-file
        -H --host --context --project-directory --filter --format""",
    "kubectl oc helm flux": """-n --namespace --context --kube-context --kubeconfig --cluster -l --selector -o --output
        -f --filename -k -c --field-selector --grace-period --replicas --timeout -p --patch""",
    "systemctl": "-H -M -t -p -s --signal",
    "aws": "--profile --region --endpoint-url --output --query --exclude --include --acl",
    "gcloud gsutil bq az": """--project --account --configuration --zone --region --subscription
        --format --member --role""",
    "gh glab": "-R --repo -X --method -f -F -H -b --body -t --title -q --jq --json --visibility",
    "heroku fly flyctl": "-a --app",
    "pulumi": "-C --cwd -s --stack",
    "alembic": "-c --config -n -x",
    "psql pgcli": "-c --command -d --dbname -h --host -p --port -U --username -f --file -v -o -F",
    "mysql mariadb mycli mysqladmin": "-e --execute -h --host -P --port -u --user -D --database -S",
    "redis-cli valkey-cli": "-h -p -a -n -u -s --user --pass --pattern",
    "pkill killall pgrep": "-u -U -g -P -t -s --signal --user",
    "crontab": "-u",
}
_VALUED = {program: names(valued) for programs, valued in _VALUED_BY_PROGRAMS.items() for program in programs.split()}
_CMDLET_VALUED = names(
    """-value -encoding -itemtype -type -destination -newname -pattern -filter -include -exclude -totalcount -tail -head
    -first -last -erroraction -ea -context -outfile -method -body -headers -inputobject -id"""
)
_CMD_BUILTINS = names("del erase rd rmdir dir copy xcopy robocopy move type findstr taskkill format reg schtasks")
_ONE_DASH = names("terraform tofu terragrunt nomad vault consul go")  # `-destroy` is one option
_INTERPRETERS = names("python python3 py php node ruby")
_FRAMEWORK_SCRIPTS = names("manage.py artisan console rails rake ace")


def is_cmdlet(program: str) -> bool:
    verb, _, noun = program.partition("-")
    return verb.istitle() and noun[:1].isupper()


def name_of(command: Command) -> str:
    """The program in lower case; for `python manage.py` and the like, the script."""
    return _program_and_args(command)[0]


@lru_cache(maxsize=64)
def arguments_of(command: Command) -> Arguments:
    """For git, the verb is the first operand. Windows options come out in lower case."""
    program, args = _program_and_args(command)
    if action := git_action(command):
        given = action.arguments
        return Arguments(given.options, (action.verb, *given.operands), given.after_dashes)
    if is_cmdlet(command.program) or any(arg.lower() in ("-recurse", "-force") for arg in args if program == "rm"):
        return _cmdlet_arguments(args)
    if program in _ONE_DASH:
        options = tuple((arg.partition("=")[0], arg.partition("=")[2]) for arg in args if arg.startswith("-"))
        return Arguments(options, tuple(arg for arg in args if not arg.startswith("-")))
    if program in _CMD_BUILTINS and (switches := [arg for arg in args if _is_switch(program, arg)]):
        options = tuple(("/" + switch.lower().lstrip("/"), "") for switch in switches)
        return Arguments(options, tuple(arg for arg in args if not _is_switch(program, arg)))
    return split(args, _VALUED.get(program, ()))


class Use(Struct, frozen=True, cache_hash=True):
    """One use of a program. `|` separates choices, and each may be a glob.

    `words` is the program and then its first operands; `...` stands for any number of operands.
    `needs` are options that must all be there, `unless` options or operands of which none may be.
    `--name=glob` tests an option's value.
    """

    words: str
    needs: str = ""
    unless: str = ""

    def concerns(self, program: str) -> bool:
        return _one_of(program, self.words.partition(" ")[0])

    def matches(self, command: Command) -> bool:
        if not self.concerns(name_of(command)):
            return False
        given, wanted = arguments_of(command), self.words.split()[1:]
        return (
            _starts_with(given.operands[:50], wanted)
            and all(_has(given, choices) for choices in self.needs.split())
            and not any(_has(given, choices) for choices in self.unless.split())
        )


def any_matches(uses: tuple[Use, ...], command: Command) -> bool:
    return any(use.matches(command) for use in _uses_of(name_of(command), uses))


@lru_cache(maxsize=1024)
def _uses_of(program: str, uses: tuple[Use, ...]) -> tuple[Use, ...]:
    return tuple(use for use in uses if use.concerns(program))


def _program_and_args(command: Command) -> tuple[str, tuple[str, ...]]:
    program, args = command.program.lower(), command.argv[1:]
    script = args[0].rpartition("/")[2] if args and program in _INTERPRETERS else ""
    return (script, args[1:]) if script in _FRAMEWORK_SCRIPTS else (program, args)


def _is_switch(program: str, arg: str) -> bool:
    word = arg.lstrip("/").partition(":")[0]
    return arg.startswith("/") and word.isalpha() and (len(word) == 1 or program != "rmdir")


def _cmdlet_arguments(args: tuple[str, ...]) -> Arguments:
    options, operands = [], []
    words = iter(args)
    for word in words:
        if word.startswith("-"):
            name = word.lower().partition(":")[0]
            options.append((name, next(words, "") if name in _CMDLET_VALUED else ""))
        else:
            operands.append(word)
    return Arguments(tuple(options), tuple(operands))


@lru_cache(maxsize=4096)
def _choices(pattern: str) -> tuple[frozenset[str], tuple[str, ...]]:
    choices = pattern.split("|")
    return frozenset(choices), tuple(choice for choice in choices if not set("*?[").isdisjoint(choice))


def _one_of(word: str, pattern: str) -> bool:
    exact, globs = _choices(pattern)
    return word in exact or any(fnmatchcase(word, glob) for glob in globs)


def _starts_with(operands: tuple[str, ...], wanted: list[str]) -> bool:
    position, skipping = 0, False
    for pattern in wanted:
        if pattern == "...":
            skipping = True
            continue
        places = range(position, len(operands) if skipping else min(position + 1, len(operands)))
        found = next((place for place in places if _one_of(operands[place].lower(), pattern)), None)
        if found is None:
            return False
        position, skipping = found + 1, False
    return True


def _has(given: Arguments, pattern: str) -> bool:
    if not pattern.startswith(("-", "/")):
        return any(_one_of(operand.lower(), pattern) for operand in given.operands)
    return any(_one_of(name, pattern) or _one_of(f"{name}={value.lower()}", pattern) for name, value in given.options)
