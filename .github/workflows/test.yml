name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  suite:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - name: Keep the recordings' line ends
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install --editable ".[dev]"
      - name: The portable part
        run: python -m pytest -q @tests/systems/portable.txt
      - name: The whole suite
        if: ${{ !cancelled() }}
        # Many of its tests write shell scripts or set POSIX modes, so on Windows it only reports.
        continue-on-error: ${{ runner.os == 'Windows' }}
        timeout-minutes: 40
        run: python -m pytest -q --continue-on-collection-errors -m "not real_host and not install and not toolchain"

  install:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make lint test-install
