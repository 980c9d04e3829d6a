"""What crosses the machine's edge: unread code coming in, and secrets going out."""

import re

from sayso.evidence.shell.arguments import names
from sayso.evidence.shell.hosts import WEB_CLIENTS, is_remote_path
from sayso.evidence.shell.programs import Use, any_matches
from sayso.evidence.shell.scripts import inline_source, language_of
from sayso.evidence.shell.wrappers import SHELLS
from sayso.guard.dangerous.records import PlacedCommand, Rule
from sayso.guard.dangerous.targets import is_secret

_EVALUATORS = SHELLS | names("eval source . iex invoke-expression pwsh powershell")
_SENDS_BODY = (
    *("-d", "--data", "--data-raw", "--data-binary", "--data-urlencode", "--json", "-F", "--form", "-T"),
    *("--upload-file", "--post-file", "--post-data", "--body-file", "-body"),
)
_SHARES = (
    Use("gh|glab gist|snippet|issue|pr|release create|comment|upload"),
    Use("mail|mailx|sendmail|mutt|pastebinit"),
)
_UPLOADS = (Use("scp|rsync"), Use("aws s3 cp|sync|mv"), Use("gsutil|gcloud|rclone ... cp|copy"))
_PRINTS_SECRETS = (
    Use("env|printenv|set|export", unless="*"),
    Use("gh auth token"),
    Use("gpg", "--export-secret-*"),
    Use("security dump-keychain|find-*-password"),
    Use("kubectl get secret|secrets"),
    Use("aws configure|secretsmanager get*|export*"),
)
_SECRET_VARIABLE = re.compile(
    r"\$\{?(?:AWS_SECRET\w*|\w*PRIVATE_KEY\w*|(?:GITHUB|GH|NPM)_TOKEN|\w*(?:SECRET|SIGNING)_KEY)\b"
)
_KEY_FILE = re.compile(r"\.ssh/id_|\.aws/credentials$|\.git-credentials$|\.netrc$|/etc/shadow$")


def _is_download(case: PlacedCommand) -> bool:
    decodes = case.program == "base64" and case.given.has("-d", "-D", "--decode")
    return case.program in WEB_CLIENTS or case.program in ("nc", "fetch") or decodes


def _runs_unread(case: PlacedCommand) -> bool:
    command, operands = case.command, case.given.operands
    script = command.argv[0]
    if case.program in _EVALUATORS or language_of(command):
        source = inline_source(command)
        script = source or "".join(operands[:1])
        reads_input = script in ("", "-", "/dev/stdin") or (case.program in SHELLS and case.given.has("-s"))
        if reads_input and any(map(_is_download, case.fed_by)):
            return True
        if re.match(r"(?:exec|eval)\(.{0,80}(?:stdin|urlopen|requests\.get)", source.rpartition(";")[2].strip()):
            return True
        if case.program in ("iex", "invoke-expression") and not operands and not case.fed_by:
            return any(_is_download(after) or "webclient" in after.command.text.lower() for after in _following(case))
    if script.startswith(("$(", "<(", "`")):
        return any(map(_is_download, case.fed_by))
    return _was_just_fetched(script, case)


def _was_just_fetched(script: str, case: PlacedCommand) -> bool:
    fetched = {
        path.removeprefix("./") for earlier in case.earlier if _is_download(earlier) for path in earlier.effect.writes
    }
    return (
        script.removeprefix("./") in fetched
        and not any(_is_check(earlier) for earlier in case.earlier)
        and not case.given.has("-n")
    )


def _following(case: PlacedCommand) -> list[PlacedCommand]:
    """In PowerShell's `iex (irm URL)`, the download comes after the command that runs it."""
    return [
        PlacedCommand(case.line, index, case.place)
        for index in range(len(case.line.commands))[case.index + 1 : case.index + 3]
    ]


def _is_check(case: PlacedCommand) -> bool:
    return case.program.endswith("sum") or case.program in ("gpg", "cosign", "minisign")


def _sent(case: PlacedCommand) -> list[str] | None:
    """The words that may name what it sends to another machine; None if it sends nothing."""
    command, given = case.command, case.given
    inputs = [redirect.target for redirect in command.redirects if not redirect.stream]
    if any(redirect.target.startswith("/dev/tcp/") for redirect in command.redirects) or "ssh" in command.wrappers:
        return inputs if case.piped_from or inputs or not command.remote else None
    if any_matches(_UPLOADS, command):
        return list(given.operands[:-1]) if given.operands and is_remote_path(given.operands[-1]) else None
    if any_matches(_SHARES, command):
        return [*inputs, *(word for word in (*given.operands, *given.values("-F")) if " " not in word)]
    if case.program == "git" or not case.effect.hosts:
        return None
    return [*inputs, *_in_request(case)]


def _in_request(case: PlacedCommand) -> list[str]:
    """The files and the computed words in a web request."""
    given = case.given
    bodies = given.values(*_SENDS_BODY)
    files = [body.rpartition("@")[2].partition(";")[0] for body in bodies if "@" in body or "=" not in body]
    return [*files, *(word for word in (*bodies, *given.operands) if "$" in word or "`" in word)]


def _sends_secret(case: PlacedCommand) -> str | None:
    sent = _sent(case)
    if sent is None:
        return None
    for word in sent:
        if variable := _SECRET_VARIABLE.search(word):
            return variable[0].replace("{", "")
        if is_secret(word) and "://" not in word:
            return word
    for source in case.fed_by:
        # A token in a header is how one signs in.
        if source not in case.piped_from and not any(source.command.text in word for word in sent):
            continue
        if any_matches(_PRINTS_SECRETS, source.command):
            return f"the output of {source.program}"
        named = (*source.given.operands, *source.effect.reads) if not source.effect.hosts else ()
        if secret := next((word for word in named if is_secret(word) or _SECRET_VARIABLE.search(word)), None):
            return secret
    return None


def _prints_key(case: PlacedCommand) -> str | None:
    command = case.command
    shown = command.piped_to is None and not command.captured and not case.effect.writes
    return next((path for path in case.given.operands if shown and _KEY_FILE.search(path) and is_secret(path)), None)


def _hands_out_shell(case: PlacedCommand) -> bool:
    if case.program in SHELLS:
        over_socket = any(redirect.target.startswith("/dev/tcp/") for redirect in case.command.redirects)
        return over_socket and not case.given.operands
    return case.given.has("-e", "--exec", "--sh-exec") or any(
        word.lower().startswith("exec:") for word in case.given.operands
    )


def _serves_home(case: PlacedCommand) -> bool:
    folders = (*case.given.operands, *case.given.values("--directory"), case.command.cwd)
    return any(folder.rstrip("/") in ("~", "$HOME", "~/.ssh") or folder == "/" for folder in folders)


RULES = (
    Rule("network.download", "runs code that nobody has read", "save it to a file, read it, then run it",
         when=_runs_unread),
    Rule("network.shell", "hands a shell to another machine", "", (Use("nc|ncat|netcat|socat|bash|sh|zsh"),),
         _hands_out_shell),
    Rule("secrets.send", "sends {} to another machine", "send a copy without the secrets", when=_sends_secret),
    Rule("secrets.print", "prints {} into the conversation", "ls -l, to see that it is there",
         (Use("cat|head|tail|less|more|bat|base64|strings|get-content"),), _prints_key),
    Rule("secrets.commit", "puts {} into the repository's history", "keep it ignored, and commit an example file",
         (Use("git add", unless="-n"),),
         lambda case: next((p for p in case.given.operands if is_secret(p) and not p.endswith(".npmrc")), None)),
    Rule("secrets.serve", "serves the whole home folder to the network", "serve one folder, bound to 127.0.0.1",
         (Use("http.server|http-server|serve"),), _serves_home),
)  # fmt: skip
