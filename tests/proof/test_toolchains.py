"""The real runners. `make test-toolchains` installs them."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.toolchain

TOOLS = Path(os.environ.get("TOOLCHAINS") or Path(__file__).parents[2] / ".toolchains")
RUSTUP = os.environ.get("RUSTUP_HOME") or os.path.expanduser("~/.rustup")


@pytest.fixture
def needs(monkeypatch):
    folders = (TOOLS / "node_modules/.bin", TOOLS / "go/bin", TOOLS / "python/bin", Path(sys.executable).parent)
    monkeypatch.setenv("PATH", os.pathsep.join((*map(str, folders), os.environ["PATH"])))
    monkeypatch.setenv("RUSTUP_HOME", RUSTUP)
    monkeypatch.setenv("GOCACHE", str(TOOLS / "go-cache"))

    def check(*programs):
        if missing := [program for program in programs if not shutil.which(program)]:
            pytest.skip(f"{missing[0]} is not installed; run `make test-toolchains`")

    return check


def causes(proof):
    return {each["name"].rpartition("::")[2]: each.get("cause") for each in proof.without.evidence["tests"]}


def test_pytest_under_uv_with_an_editable_install_and_a_test_deselected_in_the_settings(shop, needs):
    needs("uv")
    project = (
        '[project]\nname = "shop"\nversion = "1"\n[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n'
    )
    old = "from shop import *\ndef test_total():\n    assert total(1, 2) == 3\ndef test_mail():\n    assert False\n"
    code = "def total(a, b):\n    return a + b\ndef off(price, percent):\n    return price - percent\n"
    shop.commit(
        {"pyproject.toml": project, "src/shop/__init__.py": code, "tests/test_a.py": old, ".gitignore": ".venv"}
    )
    shop.run(f"uv sync --offline --python {sys.executable}")
    (next(shop.root.glob(".venv/lib/*/site-packages")) / "pytest.pth").write_text(str(Path(pytest.__file__).parents[1]))
    shop.write(
        {
            "pyproject.toml": project + "[tool.pytest.ini_options]\naddopts = \"-k 'not total'\"\n",
            "src/shop/__init__.py": code.replace("a + b", "b").replace("- percent", "* 0.9") + "def tax(): ...\n",
            "tests/test_a.py": old + "def test_off():\n    assert off(200, 10) == 180\n",
            "tests/test_b.py": "from shop import tax\ndef test_tax():\n    tax()\n",
        }
    )
    proof = shop.prove("env PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 uv run python -m pytest -qx")
    assert proof.states == "pass pass fail", proof
    assert causes(proof) == {"test_off": "assertion", "test_tax": "missing"}
    assert (proof.now.evidence["older"], proof.before.evidence["hidden"]) == (
        ["tests.test_a::test_mail"],
        ["tests.test_a::test_total"],
    )


@pytest.mark.parametrize(
    ("manager", "script", "imports"),
    [
        ("npm", "jest", ""),
        ("pnpm", "vitest run --globals", ""),
        ("npm", "mocha *.test.js", ""),
        ("pnpm", "node --test", "const { describe, it } = require('node:test');"),
    ],
)
def test_a_workspace_runs_the_copy_of_the_package_that_it_depends_on(shop, needs, manager, script, imports):
    needs(manager, script.split()[0])

    def suite(*tests):
        calls = "".join(
            f"  it('{name}', () => {{\n    assert.equal(lib.{call}, {value});\n  }});\n" for name, call, value in tests
        )
        head = f"const assert = require('assert'), lib = require('lib');{imports}"
        return f"{head}\ndescribe('shop', () => {{\n{calls}}});\n"

    version = "workspace:*" if manager == "pnpm" else "*"
    old = [("sums", "total(1, 2)", 3), ("mails", "total(0, 0)", 1)]
    code = "exports.total = (a, b) => a + b;\nexports.off = (price, percent) => price - percent;\n"
    app = {"name": "app", "version": "1.0.0", "dependencies": {"lib": version}, "scripts": {"test": script}}
    shop.write(
        {
            ".gitignore": "node_modules\n",
            "package.json": json.dumps({"private": True, "workspaces": ["packages/*"]}),
            "pnpm-workspace.yaml": "packages: ['packages/*']\n",
            "packages/lib/package.json": json.dumps({"name": "lib", "version": "1.0.0"}),
            "packages/lib/index.js": code,
            "packages/app/package.json": json.dumps(app),
            "packages/app/a.test.js": suite(*old),
        }
    ).run(f"{manager} install --offline")
    fixed = code.replace("- percent", "* 0.9") + "exports.tax = () => 0;\n"
    new = suite(*old, ("takes off", "off(200, 10)", 180), ("taxes", "tax()", 0))
    shop.commit({}).write({"packages/lib/index.js": fixed, "packages/app/a.test.js": new})
    proof = shop.prove("npm test --workspace app" if manager == "npm" else "pnpm -r test")
    assert proof.states == "pass pass pass", proof
    assert {name.split(" > ")[-1]: cause for name, cause in causes(proof).items()} == {
        "takes off": "assertion",
        "taxes": "missing",
    }
    assert [name[-5:] for name in proof.now.evidence["older"]] == ["mails"]


def test_go_tells_apart_tests_of_one_name_in_two_packages(shop, needs):
    needs("go")
    test = 'func Test{0}(t *testing.T) {{\n\tif {0}() != {1} {{\n\t\tt.Fatal("wrong")\n\t}}\n}}\n'
    head, code = 'package p\n\nimport "testing"\n\n', "package p\n\nfunc Off() int { return 1 }\n"
    files = {"a/a.go": code, "b/b.go": code, "a/a_test.go": head + test.format("Off", 2)}
    shop.commit(files | {"go.mod": "module shop\n\ngo 1.18\n", "b/b_test.go": head + test.format("Off", 1)})
    more = {
        "b/b.go": code + "func Tax() int { return 0 }\n",
        "b/b_test.go": head + test.format("Off", 1) + test.format("Tax", 0),
    }
    proof = shop.write(more | {"a/a.go": code.replace("1", "2")}).prove()
    assert proof.states == "pass pass pass", proof
    assert {each["name"]: each["cause"] for each in proof.without.evidence["tests"]} == {
        "shop/a::TestOff": "assertion",
        "shop/b::TestTax": "missing",
    }


def test_cargo_parts_the_tests_in_a_source_file_from_its_code(shop, needs):
    needs("cargo")

    def library(total, off, *tests):
        bodies = "".join(
            f"    #[test]\n    fn {name}() {{\n        assert_eq!(super::{name}(), {value});\n    }}\n"
            for name, value in tests
        )
        code = f"pub fn total() -> u8 {{ {total} }}\npub fn off() -> u8 {{ {off} }}\n"
        return f"{code}\n#[cfg(test)]\nmod tests {{\n{bodies}}}\n"

    manifest = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n'
    shop.commit(
        {"Cargo.toml": manifest, ".gitignore": "target\nCargo.lock\n", "src/lib.rs": library(3, 1, ("total", 3))}
    )
    proof = shop.write({"src/lib.rs": library(4, 2, ("total", 4), ("off", 2))}).prove("cargo test -q")
    assert proof.states == "pass pass fail", proof
    assert causes(proof) == {"total": "assertion", "off": "assertion"}
    shop.write({"src/lib.rs": "pub mod tax;\n" + library(3, 1, ("total", 3)), "src/tax.rs": library(0, 0, ("off", 0))})
    assert "inside src/tax.rs cannot be separated" in shop.prove().without.reason
