"""The fuzzer is run by hand, so this keeps its targets in step with the code that they name."""

import subprocess
import sys
from pathlib import Path

# In a process of its own, since the readers change settings of the modules that they call.
SURVEY = """
from fuzz.targets import TARGETS, seeds, words

for name, target in TARGETS.items():
    words(name)
    target.read(seeds(name)[0])
"""


def test_every_target_finds_its_code_and_reads_its_first_sample(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    survey = subprocess.run([sys.executable, "-c", SURVEY], cwd=tmp_path, capture_output=True, text=True)
    assert survey.returncode == 0, survey.stderr
