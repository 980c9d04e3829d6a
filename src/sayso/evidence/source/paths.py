"""A file's language and role, from its path alone. Give the path from the project's root where that is known."""

import re
from enum import StrEnum
from fnmatch import translate
from functools import cache, lru_cache
from typing import NamedTuple


class Role(StrEnum):
    CODE = "code"
    TEST = "test"
    CONFIG = "config"  # manifests, lock files, and settings of builds, tests and linters
    DATA = "data"  # what code may read: fixtures, snapshots, schemas, templates, styles
    DOCS = "docs"
    OTHER = "other"  # nothing that a test or build depends on

    @property
    def is_source(self) -> bool:
        return self in _SOURCE

    @property
    def can_affect_a_run(self) -> bool:
        return self not in (Role.DOCS, Role.OTHER)


_SOURCE = (Role.CODE, Role.TEST)


class CodeLanguage(NamedTuple):
    name: str
    extensions: str
    settings: str = ""  # patterns for the names of its manifests, lock files and tool settings, in lower case


_LANGUAGES = (
    CodeLanguage(
        "python",
        "py pyi pyx pxd pyw ipynb",
        "pyproject.toml setup.py setup.cfg tox.ini noxfile.py pytest.ini .pytest.ini pytest.toml mypy.ini .mypy.ini "
        "ruff.toml .ruff.toml .flake8 .pylintrc pylintrc .coveragerc .isort.cfg pyrightconfig.json pipfile "
        "pipfile.lock poetry.lock uv.lock uv.toml pdm.lock hatch.toml *requirements*.txt requirements*.in "
        "constraints*.txt manifest.in .python-version environment.yml .importlinter",
    ),
    CodeLanguage(
        "javascript",
        "js jsx mjs cjs ts tsx mts cts vue svelte astro",
        "package.json package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml pnpm-workspace.yaml bun.lock "
        "bun.lockb bunfig.toml deno.json deno.jsonc deno.lock tsconfig*.json jsconfig.json .eslintrc* .eslintignore "
        ".prettierrc* .prettierignore .babelrc* .swcrc .mocharc* .nycrc* .npmrc .nvmrc .yarnrc* .stylelintrc* "
        "biome.json biome.jsonc turbo.json nx.json lerna.json angular.json karma.conf.* vitest.workspace.* "
        + " ".join(
            f"{tool}.config.*"
            for tool in (
                *("jest", "vitest", "vite", "webpack", "rollup", "babel", "eslint", "prettier", "playwright"),
                *("cypress", "next", "nuxt", "svelte", "astro", "tailwind", "postcss", "tsup", "metro", "ava"),
            )
        ),
    ),
    CodeLanguage("go", "go", "go.mod go.sum go.work go.work.sum .golangci.*"),
    CodeLanguage(
        "rust",
        "rs",
        "cargo.toml cargo.lock rust-toolchain* rustfmt.toml .rustfmt.toml clippy.toml .clippy.toml nextest.toml",
    ),
    CodeLanguage(
        "jvm",
        "java kt kts scala sc groovy clj cljs cljc",
        "pom.xml *.gradle *.gradle.kts gradle.properties gradle.lockfile libs.versions.toml *.sbt project.clj "
        "deps.edn checkstyle.xml testng.xml",
    ),
    CodeLanguage(
        "dotnet",
        "cs fs fsx vb razor cshtml",
        "*.csproj *.fsproj *.vbproj *.sln *.slnx *.props *.targets *.runsettings global.json nuget.config "
        "packages.lock.json",
    ),
    CodeLanguage("ruby", "rb rake", "gemfile gemfile.lock rakefile *.gemspec .rspec .rubocop*.yml .ruby-version"),
    CodeLanguage("php", "php", "composer.json composer.lock phpunit.xml* phpstan.neon* psalm.xml phpcs.xml*"),
    CodeLanguage(
        "c",
        "c h cc cpp cxx hh hpp hxx m mm cu cuh inl",
        "cmakelists.txt *.cmake cmakepresets.json meson.build configure.ac conanfile.* vcpkg.json .clang-format "
        ".clang-tidy",
    ),
    CodeLanguage("swift", "swift", "package.swift package.resolved podfile podfile.lock *.pbxproj .swiftlint.yml"),
    CodeLanguage("elixir", "ex exs heex erl hrl", "mix.exs mix.lock .formatter.exs .credo.exs rebar.config"),
    CodeLanguage("dart", "dart", "pubspec.yaml pubspec.lock analysis_options.yaml dart_test.yaml"),
    CodeLanguage("shell", "sh bash zsh ksh fish bats", ".shellcheckrc"),
    CodeLanguage("powershell", "ps1 psm1"),
    CodeLanguage("haskell", "hs lhs", "*.cabal cabal.project stack.yaml"),
    CodeLanguage("ocaml", "ml mli", "dune dune-project *.opam"),
    CodeLanguage("lua", "lua", "*.rockspec .luacheckrc .busted"),
    CodeLanguage("perl", "pl pm t", "cpanfile"),
    CodeLanguage("r", "r", "renv.lock"),
    CodeLanguage("julia", "jl"),
    CodeLanguage("zig", "zig", "build.zig build.zig.zon"),
    CodeLanguage("solidity", "sol", "foundry.toml"),
    CodeLanguage("terraform", "tf", "*.tfvars .terraform.lock.hcl"),
)
_BY_EXTENSION = {extension: row.name for row in _LANGUAGES for extension in row.extensions.split()}

_SETTINGS_OF_ANY = (
    "makefile gnumakefile makefile.* *.mk justfile .justfile taskfile.y*ml dockerfile dockerfile.* *.dockerfile "
    "containerfile docker-compose*.y*ml compose.y*ml build.bazel workspace.bazel module.bazel *.bzl .bazelrc *.nix "
    "flake.lock .env .env.test* .env.local .env.development* .pre-commit-config.yaml .tool-versions mise.toml "
    "sayso.toml .proofrun.yml"
)
_OTHER_NAMES = (
    "coverage.xml coverage.json coverage-final.json lcov.info junit*.xml test-results.xml nohup.out cover.out "
    "coverage.out jenkinsfile azure-pipelines.yml bitbucket-pipelines.yml codecov.yml renovate.json codeowners "
    "thumbs.db *.code-workspace *.sublime-* *.min.js *.min.css *~"
)
_DOCUMENTS = "readme changelog changes history license licence copying notice authors contributors contributing todo"
_DOC_EXTENSIONS = "md markdown mdx mdc rst adoc asciidoc org tex pdf rtf doc docx"
_OTHER_EXTENSIONS = (
    "log pyc pyo o a so dylib dll exe class jar war whl egg tmp temp bak orig rej swp swo pid prof profraw gcda gcno "
    "map tsbuildinfo patch diff iml png jpg jpeg gif webp avif ico bmp svg mp3 mp4 mov webm woff woff2 ttf otf"
)
# Made by tools, wherever they are.
_MADE_FOLDERS = "node_modules __pycache__ site-packages htmlcov venv test-results playwright-report lcov-report"
# Made by tools at the top of a project; deeper down these are often the names of packages.
_MADE_AT_TOP = "dist out target coverage logs _build"
_TEST_FOLDERS = "test tests __tests__ spec specs e2e cypress testing androidtest integration_test integration-tests"
_FIXTURE_FOLDERS = "fixtures __fixtures__ testdata test_data test-data __snapshots__ snapshots golden cassettes"
_DOC_FOLDERS = "doc docs documentation"
_TEST_NAME = (
    r"(?i:^(?:tests?|conftest)\.|^test[_-]|[._-](?:tests?|spec|cy|e2e|e2e-spec|unittest)\.[^.]+$|\.(?:bats|t)$)"
    r"|[a-z0-9](?:Tests?|Spec|IT|Suite)\.[^.]+$|^Test[A-Z]"
)


@cache
def _words(words: str) -> frozenset[str]:
    return frozenset(words.split())


@cache
def _wildcards(patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(translate(pattern) for pattern in patterns.split() if "*" in pattern) or "(?!)")


def _is_one_of(name: str, patterns: str) -> bool:
    return name in _words(patterns) or bool(_wildcards(patterns).match(name))


def _parts(path: str) -> list[str]:
    return [part for part in path.replace("\\", "/").split("/") if part not in ("", ".", "..")] or [""]


def file_name(path: str) -> str:
    return _parts(path)[-1].lower()


def extension(path: str) -> str:
    stem, _, ending = file_name(path).rpartition(".")
    return ending if stem else ""


def code_language(path: str) -> str:
    """The language that the file is written in."""
    return _BY_EXTENSION.get(extension(path), "")


@lru_cache(maxsize=4096)
def _settings_language(name: str) -> str:
    return next((row.name for row in _LANGUAGES if _is_one_of(name, row.settings)), "")


@lru_cache(maxsize=4096)
def language(path: str) -> str:
    """The language that the file is written in or configures; empty for any other file."""
    return _settings_language(file_name(path)) or code_language(path)


@lru_cache(maxsize=4096)
def role(path: str) -> Role:
    *above, spelt = _parts(path)
    folders, name, ending = [folder.lower() for folder in above], spelt.lower(), extension(path)
    # An absolute path also names the folders above the project, which say nothing about the file.
    absolute = path.startswith(("/", "\\")) or path[1:2] == ":"
    if by_folder := _of_a_tools_folder(folders, name, absolute):
        return by_folder
    code = code_language(path)
    if _words(_FIXTURE_FOLDERS).intersection(folders) and not code and not name.startswith("readme"):
        return Role.DATA
    if _settings_language(name) or _is_one_of(name, _SETTINGS_OF_ANY) or folders[-1:] == ["requirements"]:
        return Role.CONFIG if ending != "md" else Role.DOCS
    if name.startswith(".") or ending in _words(_OTHER_EXTENSIONS) or _is_one_of(name, _OTHER_NAMES):
        return Role.OTHER
    near = folders[-3:] if absolute else folders
    in_tests = any(folder in _words(_TEST_FOLDERS) or folder.endswith((".tests", ".test")) for folder in near)
    if code:
        return Role.TEST if in_tests or re.search(_TEST_NAME, spelt) else Role.CODE
    return _of_no_code(name, ending, near, in_tests)


def _of_a_tools_folder(folders: list[str], name: str, absolute: bool) -> Role | None:
    hidden = [folder for folder in (folders[-2:] if absolute else folders) if folder.startswith(".")]
    if hidden == [".cargo"] or (hidden == [".config"] and name == "nextest.toml"):
        return Role.CONFIG
    made = _words(_MADE_FOLDERS).intersection(folders) or any(each.endswith(".egg-info") for each in folders)
    made_at_top = folders and folders[0] in _words(_MADE_AT_TOP) and not absolute
    return Role.OTHER if hidden or made or made_at_top else None


def _of_no_code(name: str, ending: str, folders: list[str], in_tests: bool) -> Role:
    if ending in _words(_DOC_EXTENSIONS) or (ending in ("", "txt") and name.partition(".")[0] in _words(_DOCUMENTS)):
        return Role.DOCS
    if _words(_DOC_FOLDERS).intersection(folders) or (ending == "txt" and not folders):
        return Role.DATA if in_tests else Role.DOCS
    return Role.CODE if not ending and folders[-1:] in (["bin"], ["scripts"]) else Role.DATA
