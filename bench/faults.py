"""Runs the tests of faults and of the worker at full size, and with the time limits that users get.

Usage: python bench/faults.py [PYTEST_OPTION...]. Where it can have mounts of its own, the full disk is a real one.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]


def main() -> int:
    can_mount = shutil.which("unshare") and not subprocess.run([*OWN_MOUNTS, "true"], capture_output=True).returncode
    env = os.environ | {"FULL_SIZE": "1", "OWN_MOUNTS": "1" if can_mount else ""}
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.xml")
        argv = [sys.executable, "-m", "pytest", "-q", "tests/hook", f"--junitxml={report}", "-ojunit_family=legacy"]
        argv = [*(OWN_MOUNTS if can_mount else []), *argv, *sys.argv[1:]]
        code = subprocess.run(argv, cwd=Path(__file__).parents[1], env=env).returncode
        for case in ElementTree.parse(report).iter("testcase"):
            for result in case.iter("property"):
                print(f"{case.get('name', '').partition('[')[2][:-1]}: {result.get('value')}")
    print("The full disk was", "a small tmpfs." if can_mount else "a limit on the size of files.")
    return code


if __name__ == "__main__":
    sys.exit(main())
