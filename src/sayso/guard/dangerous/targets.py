"""What a path is, going by its name and its place: what would be lost with it, and can that be made again?

Nothing here looks at the disk.
"""

import posixpath
import re
from enum import Enum, auto
from fnmatch import fnmatchcase

from msgspec import Struct

from sayso.evidence.paths import is_within
from sayso.evidence.shell.arguments import names
from sayso.evidence.shell.builtins import join_folder
from sayso.guard.dangerous.records import Place, PlacedCommand
from sayso.guard.dangerous.stakes import Kept


class Zone(Enum):
    SCRATCH = auto()  # temporary, or made again by a tool
    PROJECT = auto()  # inside the project
    WHOLE_PROJECT = auto()  # the project itself, or a folder above it
    HOME = auto()  # the home folder, or inside it
    OUTSIDE = auto()
    UNKNOWN = auto()  # it starts with a variable that the line does not set


class Target(Struct, frozen=True):
    written: str
    path: str  # absolute where that is known, with `/` between its parts
    zone: Zone
    inner: str  # the part below the project or the home folder; else the whole path
    temporary: bool = False

    @property
    def is_named(self) -> bool:
        """Whether the line says where it is."""
        return not re.search(r"`|\$[({]|\{\}|%\w+%|\$[A-Z_]|^\$|\$\w+$|^/\((?:project|home)\)", self.path)

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def is_file(self) -> bool:
        return not self.written.endswith("/") and re.search(r"[^/*?]\.[A-Za-z]\w{0,7}$", self.name) is not None


_HOME = re.compile(r"(?:~|\$HOME\b|\$\{HOME(?::[?-][^}]*)?\}|\$env:(?:USERPROFILE|HOME)\b|%USERPROFILE%)(?=/|$)", re.I)
_HERE = re.compile(r"\$PWD\b|\$\{PWD\}|\$\(pwd(?: -P)?\)|`pwd`|%CD%")
_TOP = re.compile(r"(?:\$\(|`)git rev-parse --show-toplevel[)`]")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?\?[^}]*)?\})")
_TEMPORARY = re.compile(
    r"""(?: (?:/private)?(?:/var)?/tmp | (?:/private)?/var/folders | /dev/shm | .*/AppData/Local/Temp | \w:/te?mp
          | \$\{?(?:env:)?(?:TMPDIR|TE?MP|RUNNER_TEMP)\b[^/]*(?:/tmp\})? | %TE?MP% )/(?!\*$).
      | (?:\$\(|`)mktemp""",
    re.VERBOSE | re.IGNORECASE,
)
# What a tool makes again wherever it lies.
_CACHES = re.compile(
    r"""(?:^|/)(?: node_modules | __pycache__ | \.?venv[\w.-]* | [\w.-]*[._-]caches? | \.?(?:go)?caches?
        | _cacache | _npx | DerivedData | \.ds_store | thumbs\.db
        | [^/]*\.py[co] | \.m2/repository | \.cargo/registry | go/pkg/mod
        | \.pnpm-store | pnpm/store | \.npm | \.nuget/packages | apt/lists | [^/]*\.(?:pid|sock) )(?:/|$)""",
    re.VERBOSE | re.IGNORECASE,
)
# Folders that builds, tests and installers fill.
_PRODUCTS = names(
    """dist build _build target out obj bin pkg vendor deps pods coverage htmlcov site _site bower_components env
    storybook-static test-results cmakefiles elm-stuff zig-out release debug classes .next .nuxt .output .svelte-kit
    .astro .angular .turbo .vite .expo .docusaurus .vercel .netlify .wrangler .serverless .aws-sam .gradle .tox .nox
    .eggs .hypothesis .nyc_output .terraform .dart_tool .build .stack-work .ipynb_checkpoints .bundle .yarn .nx .swc
    .coverage .eslintcache .benchmarks .pixi cdk.out package-lock.json pnpm-lock.yaml bun.lockb go.sum nohup.out"""
)
_PRODUCT_WORDS = names(
    """tmp temp tmpdir tempdir mktemp scratch sandbox cache caches cached gocache pycache build builds dist out outdir
    output outputs generated gen coverage report reports results artifacts log logs screenshots venv workdir bazel"""
)
# People give these names to their own work too, so such a folder is a product only where git ignores it.
_ALSO_HANDMADE = names("bin pkg vendor deps env site release debug classes")
# Even an ignored folder of such a name holds a product only in these formats.
_VAGUE_WORDS = names("output outputs report reports results artifacts scratch sandbox workdir")
_REPORT_FORMATS = re.compile(r"\.(?:xml|html|jsonl?|css|js|png|svg|gif|webm|zip|info|lcov|sarif|trx|txt)$|/[^/.]*$")
_TEST_DATABASE = re.compile(r"\.(?:db|sqlite3?)(?:-wal|-shm|-journal)?$")
_LOCK_FILES = names("package-lock.json pnpm-lock.yaml bun.lockb go.sum next-env.d.ts")
_SOURCE_FOLDERS = names("src lib internal cmd pkg")
_MADE_ANYWHERE = names("dist target obj bin out tmp gen generated __generated__ coverage .next")
_PRODUCT_ENDINGS = re.compile(
    r"""(?:\.(?:o|a|so|d|obj|class|dll|exe|jar|whl|map|log|tmp|temp|bak|orig|rej|sw[op]|out|lock|aux|toc|prof|profraw
        |gcda|gcno|egg-info|tsbuildinfo|test|new|min\.js|d\.ts|tgz)(?:\.[\d*]+)?\*?|~)$""",
    re.VERBOSE,
)
_DATA = re.compile(
    r"""(?:^|/)(?: \.git(?:/(?!.*\.lock$|hooks/|rebase-|.*_(?:HEAD|MSG)$).*)?
        | [^/]*\.(?:db|sqlite3?|rdb|tfstate\*?|dump|kdbx)
        | (?:\w+[_-]|pg|\.)?data(?:base|sets?)? | uploads | backups? | storage | media | volumes
        | secrets )(?:/\*)?$""",
    re.VERBOSE | re.IGNORECASE,
)
_SECRET = re.compile(
    r"""(?:^|/)(?: \.env(?:\.[\w.*-]+|\*)? | [\w-]+\.env | id_(?:rsa|dsa|ecdsa|ed25519|\*)[\w*]*
        | [^/]*\.(?:pem|key|p12|pfx|jks|keystore|tfstate)
        | \.ssh(?:/\*)? | \.gnupg(?:/.*)? | \.aws(?:/\*)? | \.azure | \.config/gcloud | \.kube(?:/config)?
        | \.docker/config\.json
        | \.(?:netrc|npmrc|pypirc|pgpass|git-credentials|vault-token) | gh/hosts\.yml | etc/shadow | \.\w+_history
        | \.?(?:credentials|secrets?|service[_-]?account)[\w.-]*(?<!\.(?:py|[jt]s|md|go|rs)) )/?$""",
    re.VERBOSE | re.IGNORECASE,
)
_NOT_SECRET = re.compile(r"example|sample|template|\.dist$|\.pub$|public|cert|chain|\bca\b|\btests?\b|fixture", re.I)
_DISPOSABLE_WORDS = names("test tests testing testdb testpypi tmp temp scratch e2e ci throwaway fixture fixtures")
_LIVE_WORDS = names("prod production prd live staging")


def words_of(text: str) -> set[str]:
    return set(re.findall(r"[a-z][a-z0-9]*", text.lower()))


def is_live(text: str) -> bool:
    return bool(words_of(text) & _LIVE_WORDS)


def is_disposable(text: str) -> bool:
    """Whether a name says that the thing is for tests or for the moment."""
    return bool(words_of(text) & _DISPOSABLE_WORDS) and not is_live(text)


def is_secret(path: str) -> bool:
    return bool(_SECRET.search(path[-300:])) and not _NOT_SECRET.search("/".join(path.split("/")[-2:]))


def holds_data(target: Target) -> bool:
    """Whether it is the kind of thing that git does not keep and no tool makes again."""
    return is_secret(target.inner) or (bool(_DATA.search(target.inner[-300:])) and not is_disposable(target.inner))


def within(path: str, folder: str) -> bool:
    return bool(folder) and is_within(path, folder)


def covers(pattern: str, path: str) -> bool:
    """Whether deleting what the glob matches would take `path` with it."""
    wanted, parts = pattern.rstrip("/").split("/"), path.split("/")
    return len(wanted) <= len(parts) and all(
        part == glob or (fnmatchcase(part, glob) and glob.startswith(".") == part.startswith("."))
        for glob, part in zip(wanted, parts, strict=False)
    )


def slashed(path: str) -> str:
    return path.replace("\\", "/")


def targets_of(written: str, case: PlacedCommand) -> list[Target]:
    """One target for each value that the line gives to the variable in it."""
    variable = _VARIABLE.search(written)
    values = [value for name, value in case.line.assignments[:200] if variable and name in variable.groups()]
    spellings = [written.replace(variable[0], value) for value in values[:20]] if variable and values else [written]
    place = Place() if case.command.remote else case.place
    return [locate(spelling, case.command.cwd, place) for spelling in spellings]


def locate(written: str, folder: str, place: Place) -> Target:
    """`folder` is where the line has gone with `cd`."""
    cwd = slashed(place.cwd or place.root) or "/(project)"
    project, home = slashed(place.root) or cwd, slashed(place.home) or "/(home)"

    def spelled_out(text: str, here: str) -> str:
        for start, value in ((_HOME, home), (_TOP, project), (_HERE, here)):
            if found := start.match(text):
                return value + text[found.end() :]
        return text

    folder, text = spelled_out(slashed(folder[:1000]), cwd), slashed(written[:1000])
    as_given = join_folder(folder, spelled_out(text, folder or ".") or ".")
    path = join_folder(cwd, as_given or ".").replace("//", "/")
    if path in place.names:
        path = place.names[path][text.endswith(("/", "/.")) or text in (".", "")]
    bare = re.sub(r"(?:/(?:\*{1,2}|\.\*|\*\.\*|\.\[!\.\]\*))+$", "", path) or "/"

    def found(zone: Zone, base: str = "") -> Target:
        inner = path[len(base) :].lstrip("/") if base else path
        return Target(written, path, Zone.SCRATCH if _is_product(inner, zone) else zone, inner)

    if bare == home:
        return Target(written, path, Zone.HOME, "")
    if _is_temporary(path, as_given, bare, Place(cwd, project, home), place):
        return Target(written, path, Zone.SCRATCH, "" if within(project, bare) else path, temporary=True)
    if within(project, bare):
        return Target(written, path, Zone.WHOLE_PROJECT, "")
    if within(path, project) and not within(home, project):
        return found(Zone.PROJECT, project)
    if within(path, home):
        return found(Zone.HOME, home)
    return found(Zone.UNKNOWN if path.startswith(("$", "`", "%")) else Zone.OUTSIDE)


def _is_temporary(path: str, as_given: str, bare: str, assumed: Place, known: Place) -> bool:
    """A repository that lies in a temporary folder is still a project, and so are its neighbours."""
    if within(assumed.home, bare):
        return False
    if within(assumed.root, bare):
        return bool(not known.root and known.cwd and _TEMPORARY.match(path))
    if (known.root and within(path, assumed.root)) or within(path, assumed.home):
        return False
    return bool(_TEMPORARY.match(as_given if known.root and within(assumed.cwd, assumed.root) else path))


def is_made_again(inner: str, kept: Kept) -> bool:
    """Whether a tool makes this file, or all of this folder if it ends in `/`. `inner` starts at its working tree."""
    parts = inner.lower().rstrip("/").split("/")
    if _TEST_DATABASE.search(inner) and is_disposable(parts[-1]):
        return True
    if kept is Kept.IGNORED:
        plain = "/".join("_" if _is_vague(part) else part for part in parts)
        reported = not inner.endswith("/") and _REPORT_FORMATS.search(inner)
        return _is_product(inner.rstrip("/") if reported else plain, Zone.PROJECT)
    by_name = [part for part in parts if part in _PRODUCTS and part not in _ALSO_HANDMADE]
    if kept is Kept.UNTRACKED:
        by_kind = _CACHES.search(inner) or _PRODUCT_ENDINGS.search(inner) or {"tmp", "temp"} & set(parts[:-1])
        return bool(by_name or by_kind) and not inner.endswith((".d.ts", ".new")) and _is_product(inner, Zone.PROJECT)
    return parts[-1] in _LOCK_FILES or parts[-1].endswith((".lock", ".tsbuildinfo", ".pyc")) or "dist" in parts[:-1]


def is_tool_state(inner: str) -> bool:
    """Of an ignored file in a working tree: what an editor, a hook manager or an agent keeps in its hidden folder."""
    hidden = not inner.endswith("/") and any(part.startswith(".") for part in inner.split("/")[:-1])
    return hidden and bool(_REPORT_FORMATS.search(inner) or inner.endswith("/.gitignore")) and not is_secret(inner)


def _is_vague(part: str) -> bool:
    return part not in _PRODUCTS and bool(words_of(part) & _VAGUE_WORDS) and not _PRODUCT_ENDINGS.search(part)


def _is_product(inner: str, zone: Zone) -> bool:
    parts = [part for part in inner.lower().split("/") if part != "*"]
    # Among sources `reports`, `cache` or `build` is the name of a package.
    sources = next((place for place, part in enumerate(parts[:-1]) if part in _SOURCE_FOLDERS), len(parts))
    packages = [part for part in parts[sources:] if zone is Zone.PROJECT and re.fullmatch(r"\w*caches?", part)]
    if _CACHES.search("/".join(part for part in parts if part not in packages)):
        return True
    if zone in (Zone.HOME, Zone.OUTSIDE):
        # Elsewhere `bin`, `log` or `vendor` may be anything.
        return len(parts) > 1 + (zone is Zone.OUTSIDE) and parts[-1] in ("dist", "build", "target", ".next", "tmp")
    if _DATA.search(inner) and (".git" in parts or not any(map(_is_product_name, parts[:-1]))):
        return False
    made = any(map(_is_product_name, parts[:sources])) or not _MADE_ANYWHERE.isdisjoint(parts[sources:])
    return made or bool(_PRODUCT_ENDINGS.search(inner))


def _is_product_name(part: str) -> bool:
    is_source = re.search(r"\.(?:py|[jt]sx?|go|rs|rb|java|c|cpp|sh|md)$", part)
    return part.strip("*") in _PRODUCTS or (bool(words_of(part) & _PRODUCT_WORDS) and not is_source)
