PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := install --quiet --disable-pip-version-check
PYTEST := $(BIN)/pytest -q -n auto --dist worksteal
# CI installs whatever these tests need, so there a skip means that something is broken.
NO_SKIPS := $(if $(CI),--fail-skipped)

NPM_HOSTS := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 \
	@github/copilot@1.0.102 opencode-ai@1.19.5 @cursor/sdk@1.5.3
HERMES := hermes-agent==0.19.0
NPM_RUNNERS := jest@29 mocha@10 pnpm@9 vitest@3

MEASURE := $(BIN)/python bench/measure/measure.py
FUZZ_SECONDS ?= 60

.PHONY: setup demo lint test test-install test-toolchains hosts test-hosts test-windows bench fuzz docs screenshot

setup: .venv/.ready

.venv/.ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip $(PIP_INSTALL) --editable ".[dev]"
	touch $@

# The demo does without the tools of the tests, which take minutes to install.
$(BIN)/sayso: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip $(PIP_INSTALL) --editable .

demo: $(BIN)/sayso
	@$(BIN)/sayso demo

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: setup
	$(PYTEST) -m "not real_host and not install and not toolchain"

test-install: setup
	$(PYTEST) -n 0 -m install $(NO_SKIPS)

hosts: .hosts/node_modules/.ready .hosts/hermes/.ready

# Cargo comes from the PATH, and so does Go unless micromamba can fetch it.
test-toolchains: setup .toolchains/.ready
	$(PYTEST) -m toolchain $(NO_SKIPS)

.toolchains/.ready: Makefile
	npm install --prefix .toolchains --no-save --no-audit --no-fund --loglevel=error $(NPM_RUNNERS)
	$(PYTHON) -m venv .toolchains/python
	.toolchains/python/bin/pip $(PIP_INSTALL) uv
	command -v go || ! command -v micromamba || micromamba create -q -y -p "$(CURDIR)/.toolchains/go" -c conda-forge go-nocgo
	touch $@

test-hosts: setup hosts
	$(PYTEST) -m real_host $(NO_SKIPS)

# A Windows Python under Wine. It has no PowerShell, so `make test` runs the hook lines under the one for Linux.
test-windows: setup
	tests/systems/wine.sh -m pytest -q $(or $(TESTS),@tests/systems/portable.txt)

.hosts/node_modules/.ready: Makefile
	npm install --prefix .hosts --no-save --no-audit --no-fund --loglevel=error $(NPM_HOSTS)
	touch $@

.hosts/hermes/.ready: Makefile pyproject.toml
	$(PYTHON) -m venv .hosts/hermes
	.hosts/hermes/bin/pip $(PIP_INSTALL) $(HERMES) --editable .
	.hosts/hermes/bin/pip check
	touch $@

ifdef SESSIONS
# Which verdicts on a folder of real sessions the working tree moves, against the commit BASE.
bench: setup
	$(BIN)/python bench/measure/moves.py "$(SESSIONS)" --base "$(or $(BASE),HEAD)"
else
# CORPUS is a folder of labelled transcripts. Every benchmark runs, and the target fails if any of them did.
bench: setup
	@status=0; \
	run() { echo; echo "== $$*"; "$$@" || status=1; }; \
	run $(MEASURE) live; \
	run $(MEASURE) audit; \
	$(if $(CORPUS),run $(MEASURE) corpus "$(CORPUS)",echo; echo "== corpus: left out; give CORPUS=FOLDER"); \
	run $(MEASURE) commands; \
	run $(MEASURE) cost; \
	for script in bench/*.py; do run $(BIN)/python $$script; done; \
	exit $$status
endif

fuzz: setup
	$(BIN)/pip $(PIP_INSTALL) atheris
	nice $(BIN)/python -m fuzz --seconds $(FUZZ_SECONDS) $(TARGETS)

docs: setup
	$(BIN)/python docs/reference/commands.py > docs/reference/commands.md

screenshot: setup
	$(BIN)/python docs/images/screenshot.py
