"""The other machines that a command reaches."""

import re

from sayso.evidence.shell.arguments import names
from sayso.evidence.shell.line import Command
from sayso.evidence.shell.programs import arguments_of, name_of

_URL = re.compile(r"[a-z][a-z0-9+]{1,15}://(?:[^/@\s]*+@)?(\[[0-9a-f:]++\]|[^/:?#\s]++)", re.IGNORECASE)
_HOST_AND_PATH = re.compile(r"(?![A-Za-z]:)[\w.@${}-]++:(?!//)")  # but not a Windows drive
_BARE_HOST = re.compile(r"(?:[\w.${}-]++@)?([\w${}-][\w.${}-]*+)(?:[:/]|$)")
_LOOPBACK = re.compile(r"(?:.*\.)?localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\]|host\.docker\.internal")

WEB_CLIENTS = names("curl wget http https xh invoke-webrequest invoke-restmethod iwr irm")
_TAKE_HOST_FIRST = names("ssh sftp mosh nc ncat netcat telnet ftp")
_TAKE_HOST_AND_PATH = names("scp rsync")
_GIT_TRANSFERS = ("push", "pull", "fetch", "clone", "ls-remote")


def is_remote_path(word: str) -> bool:
    return bool(_URL.match(word) or _HOST_AND_PATH.match(word))


def hosts_of(command: Command) -> tuple[str, ...]:
    program, given = name_of(command), arguments_of(command)
    words: tuple[str, ...] = ()
    if program in WEB_CLIENTS:
        addresses = (*given.operands, *given.values("--url"))
        words = tuple(filter(_URL.match, addresses)) or tuple(word for word in addresses if "." in word or "$" in word)
    elif program in _TAKE_HOST_FIRST:
        words = tuple(word for word in given.operands if not word.isdecimal())[:1]
    elif program == "git":
        # Later operands are refspecs, in which a colon names no machine.
        transfers = given.operands[:1] and given.operands[0] in _GIT_TRANSFERS
        words = tuple(filter(is_remote_path, given.operands[1:2])) if transfers else ()
    elif program in _TAKE_HOST_AND_PATH:
        words = tuple(filter(is_remote_path, given.operands))
    if "ssh" in command.wrappers:
        words += (command.remote,)
    found = (match[1] for word in words if (match := _URL.match(word) or _BARE_HOST.match(word)))
    return tuple(dict.fromkeys(host for host in found if not _LOOPBACK.fullmatch(host.lower())))
