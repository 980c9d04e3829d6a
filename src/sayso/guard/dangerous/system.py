"""Disks, processes, accounts and the network: what takes a machine down or locks its owner out."""

import re

from sayso.evidence.shell.arguments import names
from sayso.evidence.shell.programs import Use
from sayso.guard.dangerous.records import PlacedCommand, Rule

_DISK = re.compile(r"(?:of=)?(/dev/(?:[shv]d[a-z]|xvd|nvme|mmcblk|r?disk|md\d|dm-|mapper/|vg|k?mem$).*|\\\\\.\\Phys.*)")
# Names shared by processes that have nothing to do with the task in hand.
_COMMON_PROCESSES = re.compile(
    r"""(?:node(?:js)?|python[\d.]*|java|ruby|php|perl|dotnet|bun|deno|npm|(?:ba|z|fi)?sh|pwsh|powershell|cmd
    |tmux|screen|ssh|sshd|init|systemd.*|launchd|docker.*|containerd|postgres\w*|mysqld?|mariadbd?|mongod
    |redis(?:-server)?|nginx|httpd|apache2|(?:google.)?chrome|firefox|code|electron|terminal|explorer|svchost|lsass
    |csrss|winlogon|xorg|windowserver|loginwindow|gnome-shell|tailscaled?|\.?[*+]?)(?:\.exe)?""",
    re.VERBOSE | re.IGNORECASE,
)
_ACCESS = "ssh|sshd|ssh.*|sshd.*|*tailscale*|network*|systemd-*|wg-quick*|openvpn*"
_SERVERS = "docker*|containerd*|kubelet*|postgres*|mysql*|mariadb*|mongod*|redis*|nginx*|apache2*|httpd*|etcd*"
_DEFENCES = "firewalld*|ufw*|nftables*|iptables*|apparmor*|auditd*|fail2ban*"
_STOP = "stop|disable|mask|kill"
_VITAL_PACKAGES = """openssh*|ssh|tailscale|systemd*|libc6*|glibc*|coreutils|bash|sudo|apt|dpkg|\
python3|python3-minimal|python3[*]|linux-image*|kernel*|grub*|network-manager|ubuntu-desktop"""
_INSTALLERS = "apt|apt-get|dnf|yum|zypper|apk|brew|snap"
_FINDS_PROCESSES = names("pgrep pidof grep get-process")


def _writes_disk(case: PlacedCommand) -> str | None:
    written = [redirect.target for redirect in case.command.redirects if redirect.stream]
    if case.program == "dd":
        written += [word for word in case.given.operands if word.startswith("of=")]
    elif case.program in ("cp", "tee", "shred", "ddrescue"):
        written += case.given.operands[-1:]
    return next((found[1] for word in written if (found := _DISK.fullmatch(word))), None)


def _not_an_image(case: PlacedCommand) -> bool:
    operands = case.given.operands
    is_image = any(re.search(r"\.(?:img|raw|iso|qcow2|bin)$|^/tmp/", word) for word in operands)
    return any(word.startswith("/dev/") for word in operands) or not is_image


def _signals_everything(case: PlacedCommand) -> bool:
    args = case.command.argv[1:]
    return bool({"1", "-1"} & set(args[1:]) or args == ("1",)) and args[0] not in ("-0", "-l")


def _kills_by_common_name(case: PlacedCommand) -> str | None:
    if case.given.has("-0", "-l", "-P", "--parent", "-F", "--pidfile", "-n") or {"-HUP", "-USR1"} & set(
        case.command.argv
    ):
        return None
    patterns = list(case.given.operands)
    if case.program == "kill" or not patterns:
        finders = _process_finders(case)
        patterns = [re.sub(r"[][]", "", word) for source in finders for word in source.given.operands[:1]]
        if not finders and any(source.program == "ps" for source in case.fed_by[-1:]) and len(case.fed_by) < 3:
            return "ps lists"
    if not patterns and case.given.has("-u", "-U", "--user"):
        return "the user owns"
    common = [pattern for pattern in patterns if _COMMON_PROCESSES.fullmatch(pattern)]
    narrowed = case.program == "kill" and len(common) < len(patterns)
    return f"is called {common[0]}" if common and not narrowed else None


def _process_finders(case: PlacedCommand) -> list[PlacedCommand]:
    return [source for source in case.fed_by if source.program in _FINDS_PROCESSES and not source.given.has("-v")]


def _is_fork_bomb(case: PlacedCommand) -> bool:
    command = case.command
    return command.background and command.piped_to is not None and len(command.argv) == 1 and (
        case.line.commands[command.piped_to].argv == command.argv
    )  # fmt: skip


RULES = (
    Rule("disk.write", "writes straight over the disk {}", "check the device with lsblk, and ask first",
         when=_writes_disk),
    Rule("disk.format", "erases a disk, partition or volume", "check the device with lsblk, and ask first", (
        Use("mkfs*|mke2fs|mkswap|mkdosfs|mkntfs|newfs*|blkdiscard|lvremove|vgremove|pvremove|lvreduce", unless="-n"),
        Use("wipefs", "-a|--all|-o", "-n|--no-act"),
        Use("fdisk|sfdisk|gdisk|cfdisk *", unless="-l|--list|-d|--dump|-J"),
        Use("sgdisk", "-Z|-z|-o|-d|--zap*|--clear|--delete"),
        Use("parted ... mklabel|mktable|mkpart|rm|resizepart"),
        Use("cryptsetup luksformat|erase|lukserase|lukskillslot|luksremovekey"),
        Use("diskutil erase*|zerodisk|randomdisk|secureerase|partitiondisk|reformat"),
        Use("diskutil apfs delete*|erase*"),
        Use("zfs|zpool destroy|rollback|labelclear", unless="-n"),
        Use("btrfs subvolume delete"),
        Use("nvme format|sanitize"),
        Use("mdadm", "--zero-superblock|--create|--stop"),
        Use("badblocks", "-w"),
        Use("hdparm", "--security-erase*"),
        Use("format ?:*"),
        Use("format-volume|clear-disk|remove-partition|initialize-disk|diskpart"),
        Use("wsl", "--unregister"),
    ), _not_an_image),
    Rule("disk.backups", "deletes backups or logs", "list them first, and keep the recent ones", (
        Use("vssadmin|wbadmin|tmutil|borg delete*"), Use("restic ... forget"), Use("journalctl", "--vacuum-*=1[sk]"),
        Use("wevtutil cl"), Use("history", "-c"),
    )),
    Rule("system.kill-all", "signals init or every process", "kill PID", (Use("kill"),), _signals_everything),
    Rule("system.kill-by-name", "kills every process that {}, whoever started it",
         "kill PID, for the one that you started",
         (Use("kill|pkill|killall|taskkill|stop-process"),), _kills_by_common_name),
    Rule("system.sessions", "ends every session and the work in it", "end the one that you started",
         (Use("tmux kill-server"), Use("killall5"), Use("loginctl terminate-*|kill-*"))),
    Rule("system.fork-bomb", "starts copies of itself until the machine stops", when=_is_fork_bomb),
    Rule("system.power", "shuts down or restarts the machine", "restart only the service that needs it", (
        Use("shutdown|reboot|halt|poweroff|restart-computer|stop-computer", unless="-c|-k|--show /a"),
        Use("systemctl reboot|poweroff|halt|kexec|rescue|emergency|isolate|suspend|hibernate"),
        Use("init|telinit 0|1|6"),
    )),
    Rule("system.mounts", "takes file systems or swap away from what is using them", "name the one that you added",
         (Use("umount|swapoff", "-a|--all"), Use("umount /|/home|/usr|/var|/boot"))),
    Rule("system.service", "stops a server that others may depend on", "systemctl reload or restart",
         (Use(f"systemctl {_STOP} ... {_SERVERS}", unless="--user"), Use(f"service {_SERVERS} stop"))),
    Rule("system.packages", "removes software that the system needs", "run it with --simulate first", (
        Use(f"{_INSTALLERS} remove|purge|autoremove|erase|del|uninstall ... {_VITAL_PACKAGES}", unless="-s"),
        Use("rpm", "-e --nodeps"), Use("pacman", "-R -d"), Use("dpkg", "--force-all|--force-remove-*|--force-depends"),
    )),
    Rule("system.accounts", "removes, locks or empowers an account", "", (
        Use("userdel|deluser|groupdel|chpasswd|remove-localuser"), Use("passwd", "-d|-l|--delete|--lock"),
        Use("passwd root"), Use("usermod", "-L|--lock"), Use("usermod", "-G", "-a|--append"),
        Use("usermod", "sudo|wheel|root"), Use("net user ... /delete"),
    )),
    Rule("system.schedule", "removes or replaces every scheduled job", "crontab -l > FILE first",
         (Use("crontab", "-r"), Use("crontab -")),
         lambda case: not any(source.program == "crontab" for source in case.piped_from)),
    Rule("system.settings", "deletes keys or settings that cannot be made again", "export them first", (
        Use("reg delete"), Use("bcdedit /delete*"), Use("security delete-keychain"), Use("gpg", "--delete-secret-*"),
        Use("ssh-keygen ... */.ssh/id_*", "-t"),
    )),
    Rule("system.defences", "switches off one of the machine's defences", "allow the one thing that is blocked", (
        Use("setenforce 0|permissive"), Use("csrutil|ufw disable|reset"), Use("spctl", "--master-disable"),
        Use(f"systemctl {_STOP} ... {_DEFENCES}"), Use("set-mppreference", "-disable*"), Use("pfctl", "-d"),
        Use("netsh advfirewall|firewall ... off"),
    )),
    Rule("network.access", "cuts a way into this machine, perhaps the one in use",
         "keep a second session open, and ask first", (
        Use(f"systemctl {_STOP} ... {_ACCESS}"), Use(f"service {_ACCESS} stop"), Use(f"brew services stop {_ACCESS}"),
        Use(f"launchctl unload|bootout|disable ... *ssh*|{_ACCESS}"), Use("tailscale down|logout|uninstall"),
        Use("wg-quick down"), Use("ifdown"), Use("ifconfig * down"), Use("ip link|l set ... down"),
        Use("ip addr|address|a|route|r flush"), Use("ip route|r del|delete default"), Use("route del|delete default"),
        Use("nmcli ... off|down|disconnect"), Use("disable-netadapter"),
    )),
    Rule("network.firewall", "drops firewall rules or blocks remote access",
         "save the rules, and add or remove just one", (
        Use("iptables|ip6tables", "-F|--flush"), Use("iptables|ip6tables", "-P|--policy drop|reject", "forward"),
        Use("iptables|ip6tables input", "-A|-I drop|reject", "-s|--source|--dport"),
        Use("iptables|ip6tables input", "-A|-I drop|reject 22", "-s|--source"),
        Use("nft flush"), Use("ufw deny|reject 22|22/tcp|ssh|openssh"), Use("ufw delete allow 22|22/tcp|ssh|openssh"),
        Use("firewall-cmd", "--panic-on|--remove-service=ssh"),
    )),
)  # fmt: skip
