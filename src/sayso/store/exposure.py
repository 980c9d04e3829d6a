"""Calls that show the environment or a file of credentials. Any value there may be a secret, so none is kept.

Where the same call printed something else too, such as a test run, and the secrets can only be in lines of the form
`NAME=value`, those lines lose their values and the rest stays.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache

from sayso.evidence.shell.effects import effect
from sayso.evidence.shell.line import Command
from sayso.evidence.shell.parse import parse
from sayso.model.events import Call, Tool
from sayso.store.secrets import named

_ENV_FILE = (
    r"(?:[\w.-]*\.env|\.env[.-][\w.-]+|\.envrc|\.dev\.vars|\.flaskenv)(?<!example)(?<!sample)(?<!template)(?<!dist)"
)
_ENV_PATH = re.compile(rf"(?:^|[/\\:])(?!process\.env){_ENV_FILE}(?<!\.[jt]s)\*?$", re.IGNORECASE)
_CREDENTIALS_PATH = re.compile(
    r"""(?:^|[/\\:])(?:[._]netrc|\.pgpass|\.my\.cnf|\.npmrc|\.pypirc|\.git-credentials|\.htpasswd|\.vault-token|\.s3cfg
      | \.?credentials(?:\.(?:json|toml|ya?ml|tfrc\.json))? | \.?secrets?\.(?:json|toml|ya?ml|txt) | master\.key
      | application_default_credentials\.json | service[_-]account[\w-]*\.json | \.docker/config\.json | \.kube/config
      | kubeconfig | gh/hosts\.yml | \.(?:codex|hermes)/auth\.json | oauth_creds\.json | id_(?:rsa|dsa|ecdsa|ed25519)
      | [\w.-]+\.tfstate | etc/shadow | proc/[^/]+/environ | run/secrets/[^/]+)$""",
    re.VERBOSE | re.IGNORECASE,
)
# Matched against a command's words, joined by spaces.
_PRINTS_VARIABLES = re.compile(
    r"""(?:env|printenv|set|export(?:\ -p)?|(?:declare|typeset)\ -[xp]+|(?:get-childitem|gci|dir|ls)\ env:\S*)$
      | (?:docker|podman|kubectl)\ .*\b(?:exec|run)\ .*\ (?:env|printenv)$""",
    re.VERBOSE | re.IGNORECASE,
)
_PRINTS_SECRETS = re.compile(
    r"""gh\ auth\ token | gcloud\ (?:auth\ .*print-\w+-token|secrets\ versions\ access) | az\ account\ get-access-token
      | az\ keyvault\ secret\ show | git\ credential\ fill | heroku\ (?:config(?::get)?(?:\ |$)|auth:token)
      | aws\ .*(?:configure\ (?:get|export-credentials)|get-secret-value|get-login-password|--with-decryption
                |sts\ (?:assume-role|get-session-token))
      | kubectl\ .*(?:get\ secrets?\b.*\ (?:-o|--output)|config\ view.*--raw) | vault\ (?:read|kv\ get)
      | op\ (?:read|item\ get) | pass\ show | doppler\ secrets | sops\ (?:-d|--decrypt|decrypt)
      | security\ find-\w+-password | ansible-vault\ view""",
    re.VERBOSE,
)
# Few lines have any of these, and the others need not be parsed.
_WORTH_PARSING = re.compile(
    r"env|set\b|export|declare|\$|secret|cred|token|pass|rc\b|key|kube|auth|config|vault|\.cnf|id_|shadow|state|account"
    r"|\.vars|s3cfg|hosts|decrypt|sops|sts |op ",
    re.IGNORECASE,
)
_KEEPS_LINES = frozenset(("cat", "grep", "egrep", "rg", "sort", "uniq", "head", "tail", "tee", "nl", "less", "more"))
_SHOWS_NO_CONTENT = frozenset(("ls", "stat", "wc", "test", "[", "file", "du", "find", "cd", "true"))
_VARIABLE = re.compile(r"\$\{?(\w++)(?![+#]|:\+)")
_ASSIGNMENT = re.compile(
    r"""^((?:[^\s=:]*+:)?[ \t\d:→#+-]*+(?:export |declare -\w++ )?[A-Za-z_][\w.]*+ ?=)(?!=)"""
    r"""(?: ?"[^"]{0,8192}+"[^\n]*+| ?'[^']{0,8192}+'[^\n]*+|[^\n]++)""",
    re.MULTILINE,
)
_FOUND_IN_ENV_FILE = re.compile(rf"^((?:\S*/)?{_ENV_FILE}[:-](?:\d++[:-])?(?:export )?\w++=).+", re.MULTILINE)


class Exposure(IntEnum):
    NOTHING = 0
    ASSIGNMENTS = 1  # among other output
    SECRETS = 2


def shows(call: Call) -> Exposure:
    if call.tool is not Tool.SHELL:
        return Exposure.SECRETS if any(map(holds_credentials, call.paths)) else Exposure.NOTHING
    if not _WORTH_PARSING.search(call.command):
        return Exposure.NOTHING
    commands = parse(call.command).commands
    worst, others = Exposure.NOTHING, False
    for first, *filters in _pipelines(commands):
        shown = max(map(_shown_by, (first, *filters)))
        if shown and not all(each.program in _KEEPS_LINES for each in filters):
            shown = Exposure.SECRETS if _only_reshapes(filters[-1]) else Exposure.ASSIGNMENTS
        worst = max(worst, shown)
        others = others or not (shown or first.program in _SHOWS_NO_CONTENT or first.program == "echo")
    return Exposure.SECRETS if worst and not others else worst


@lru_cache(maxsize=1024)
def holds_credentials(path: str) -> bool:
    return bool(_ENV_PATH.search(path[-200:]) or _CREDENTIALS_PATH.search(path[-200:]))


def without_values(text: str, mark: str) -> str:
    """Each `NAME=value` line keeps only its name."""
    return _ASSIGNMENT.sub(rf"\1{mark}", text)


def without_found_values(text: str, mark: str) -> str:
    """The same, for the lines that a search of many files says it found in an environment file."""
    return _FOUND_IN_ENV_FILE.sub(rf"\1{mark}", text) if re.search(r"\.env[\w.-]{0,40}+:", text) else text


def _pipelines(commands: tuple[Command, ...]) -> Iterator[list[Command]]:
    """Those whose output the agent sees."""
    fed = {command.piped_to for command in commands}
    for place, command in enumerate(commands):
        pipeline = [command]
        while place not in fed and (to := pipeline[-1].piped_to) is not None and len(pipeline) < len(commands):
            pipeline.append(commands[to])
        last = pipeline[-1]
        is_saved = any(each.stream == 1 and not each.target.startswith("&") for each in last.redirects)
        is_echoed = last.captured_by is not None and commands[last.captured_by].program in ("echo", "printf")
        if place not in fed and not is_saved and (is_echoed or not last.captured):
            yield pipeline


def _only_reshapes(command: Command) -> bool:
    return effect(command).read_only or command.program in _KEEPS_LINES


def _shown_by(command: Command) -> Exposure:
    words = " ".join((command.program, *command.argv[1:]))[:1000]
    if command.program in ("echo", "printf", "printenv") and command.argv[1:]:
        names = command.argv[1:] if command.program == "printenv" else _VARIABLE.findall(words)
        is_secret = any(
            name.isupper() and named.holds(name.encode(errors="replace")[-80:]) in named.SURELY for name in names
        )
        return Exposure.SECRETS if is_secret else Exposure.NOTHING
    if _PRINTS_VARIABLES.match(words):
        return Exposure.ASSIGNMENTS
    if _PRINTS_SECRETS.match(words):
        return Exposure.SECRETS
    if command.program in _SHOWS_NO_CONTENT:
        return Exposure.NOTHING
    is_viewer = command.remote and command.program in _KEEPS_LINES  # its paths are not among its effects
    paths = command.argv[1:] if is_viewer or words.startswith(("git show", "git diff")) else effect(command).reads
    if not (exposed := list(filter(holds_credentials, paths))):
        return Exposure.NOTHING
    is_whole = command.program in (*_KEEPS_LINES, "git") and "-o" not in command.argv
    return Exposure.ASSIGNMENTS if is_whole and all(map(_ENV_PATH.search, exposed)) else Exposure.SECRETS
