name: sayso gate
description: Holds a pull request to the base branch's required checks and definition of done, and its description to the facts.
branding:
  icon: check-circle
  color: green

inputs:
  base:
    description: The commit whose checks are run. By default, the pull request's base; on a push, the default branch, or the commit before a push to that branch.
    default: ""
  accept-changes:
    description: Set to true to let the branch remove, alter or demote the base's checks, or drop tests that fail.
    default: "false"
  description:
    description: Set to false to leave the pull request's text and the commit messages unjudged.
    default: "true"
  prove:
    description: Set to true to add a proof against the base.
    default: "false"
  upload:
    description: Set to false to keep the receipt out of the run's artifacts.
    default: "true"
  token:
    description: Fetches the history. It is not stored, and no check is given it.
    default: ${{ github.token }}
  fences:
    description: Lines of TOML for the [fences] table, which let the plans of [done] run commands or reach local servers.
    default: ""
  signing-key:
    description: An Ed25519 private key in PEM, from a secret. By default the receipt is signed with a throwaway key.
    default: ""
  working-directory:
    description: The folder that holds sayso.toml or .proofrun.yml.
    default: .
  python:
    description: The Python, 3.11 or later, that sayso is installed with.
    default: python3

outputs:
  receipt:
    description: The path of the signed receipt.
    value: ${{ steps.gate.outputs.receipt }}

# Every value reaches a script through `env`, so nothing that a pull request names can become code.
runs:
  using: composite
  steps:
    - name: Refuse events that would run a stranger's code with secrets
      id: event
      shell: bash
      run: |
        if [ "$GITHUB_EVENT_NAME" = pull_request_target ]; then
          echo "::error::sayso gate runs the pull request's code. Use the pull_request event."
          exit 2
        fi

    # Not actions/checkout: a second one empties a folder that it did not make, and its header clashes with the first's.
    - name: Fetch the history, and check out the head commit itself
      id: head
      shell: bash
      env:
        WANTED: ${{ github.event.pull_request.head.sha || github.sha }}
        GIVEN_BASE: ${{ inputs.base || github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
        BEFORE: ${{ github.event.before }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        FOLDER: ${{ inputs.working-directory }}
        TOKEN: ${{ inputs.token }}
      run: |
        if ! command -v git > /dev/null; then
          echo "::error::sayso gate needs git 2.31 or later. In a container job, install it before any checkout."
          exit 2
        fi
        cd "$GITHUB_WORKSPACE"
        workspace=$PWD
        [ ! -d "$FOLDER" ] || cd "$FOLDER"
        while [ ! -e .git ] && [ "$PWD" != "$workspace" ] && [ "$PWD" != / ]; do cd ..; done
        [ -e .git ] || cd "$workspace"
        # In a container the folder is the runner's, and git refuses another user's repository.
        [ -O . ] || git config --global --add safe.directory "$PWD"
        switch=(git -c advice.detachedHead=false checkout --quiet --detach)
        if [ ! -e .git ]; then
          git init --quiet
          git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          switch+=(--force)
        fi

        # An empty value drops the header that an earlier checkout left in the configuration.
        secret=$(printf 'x-access-token:%s' "$TOKEN" | base64 | tr -d '\n')
        echo "::add-mask::$secret"
        export GIT_TERMINAL_PROMPT=0 GIT_CONFIG_COUNT=2 GIT_CONFIG_VALUE_0="" GIT_CONFIG_VALUE_1="AUTHORIZATION: basic $secret"
        export GIT_CONFIG_KEY_0="http.$GITHUB_SERVER_URL/.extraheader" GIT_CONFIG_KEY_1="http.$GITHUB_SERVER_URL/.extraheader"
        fetch() { git fetch --quiet --no-recurse-submodules "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "$@"; }
        deepen=()
        [ "$(git rev-parse --is-shallow-repository)" = false ] || deepen=(--unshallow)
        fetch "${deepen[@]}" "$WANTED" '+refs/heads/*:refs/remotes/origin/*' '+refs/tags/*:refs/tags/*'
        if [ "$(git rev-parse --quiet --verify HEAD)" != "$WANTED" ]; then
          "${switch[@]}" "$WANTED"
          git submodule --quiet update --recursive
        fi

        # Against the push before it, a branch would pass with a check that it weakened in that push.
        base=${GIVEN_BASE:-origin/$DEFAULT_BRANCH}
        if [ -z "$GIVEN_BASE" ] && [ "$GITHUB_REF" = "refs/heads/$DEFAULT_BRANCH" ] && [ -n "${BEFORE//0/}" ]; then
          base=$BEFORE
        fi
        if [[ $base =~ ^[0-9a-f]{40,64}$ ]] && ! git cat-file -e "$base" 2> /dev/null; then
          fetch "$base" # after a forced push, no branch has it
        fi
        echo "base=$base" >> "$GITHUB_OUTPUT"

    # -I keeps the branch's files off Python's import path.
    - name: Install sayso from this action's own checkout
      id: install
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
      run: |
        if ! "$PYTHON" -I -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))'; then
          echo "::error::sayso gate needs Python 3.11 or later, with venv. Install it, or name it in the input python."
          exit 2
        fi
        venv=$(mktemp -d "$RUNNER_TEMP/sayso-venv.XXXXXX")
        "$PYTHON" -I -m venv "$venv"
        python=$venv/bin/python
        [ -d "$venv/bin" ] || python=$venv/Scripts/python.exe
        "$python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        echo "python=$python" >> "$GITHUB_OUTPUT"

    # A new home, so no result or key that came with the branch is read. `exec` leaves no shell that holds the key.
    - name: Run the gate
      id: gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GATE_PYTHON: ${{ steps.install.outputs.python }}
        GATE_BASE: ${{ steps.head.outputs.base }}
        GATE_ACCEPT: ${{ inputs.accept-changes }}
        GATE_DESCRIPTION: ${{ inputs.description }}
        GATE_PROVE: ${{ inputs.prove }}
        GATE_FENCES: ${{ inputs.fences }}
        SAYSO_SIGNING_KEY: ${{ inputs.signing-key }}
      run: |
        SAYSO_HOME=$(mktemp -d "$RUNNER_TEMP/sayso-home.XXXXXX")
        export SAYSO_HOME
        printf '[fences]\n%s\n' "$GATE_FENCES" > "$SAYSO_HOME/config.toml"
        options=("--base=$GATE_BASE" "--summary=$GITHUB_STEP_SUMMARY" "--out=$SAYSO_HOME/receipt.json" --annotate)
        if [ "$GATE_ACCEPT" = true ]; then options+=(--accept-changes); fi
        if [ "$GATE_PROVE" = true ]; then options+=(--prove); fi
        if [ "$GATE_DESCRIPTION" = true ]; then
          # From the event's file, since the log shows every variable, and the size of one has a limit.
          "$GATE_PYTHON" -I - > "$SAYSO_HOME/description.md" <<'PYTHON'
        import json, os, sys
        with open(os.environ["GITHUB_EVENT_PATH"], "rb") as event:
            pull = json.load(event).get("pull_request") or {}
        sys.stdout.buffer.write("\n\n".join(pull.get(key) or "" for key in ("title", "body")).encode(errors="replace"))
        PYTHON
          options+=("--description=$SAYSO_HOME/description.md")
        fi
        echo "receipt=$SAYSO_HOME/receipt.json" >> "$GITHUB_OUTPUT"
        # Two artifacts of a run cannot share a name, and the jobs of a matrix share theirs.
        echo "artifact=sayso-receipt-$GITHUB_JOB-${SAYSO_HOME##*.}" >> "$GITHUB_OUTPUT"
        exec "$GATE_PYTHON" -I -m sayso gate "${options[@]}"

    - name: Upload the receipt
      if: ${{ !cancelled() && inputs.upload == 'true' && steps.gate.outputs.receipt != '' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.gate.outputs.artifact }}
        path: ${{ steps.gate.outputs.receipt }}
        if-no-files-found: ignore
