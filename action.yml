name: sayso gate
description: Holds a pull request to the base branch's required checks and definition of done, and fails if it weakened them.
branding:
  icon: check-circle
  color: green

inputs:
  base:
    description: The commit whose checks are run. By default, the pull request's base, or the commit before a push.
    default: ""
  accept-changes:
    description: Set to true to let the branch remove, alter or demote the base's checks.
    default: "false"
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

    - name: Check out the head commit itself
      uses: actions/checkout@v4
      with:
        ref: ${{ github.event.pull_request.head.sha || github.sha }}
        fetch-depth: 0
        persist-credentials: false
        clean: false # keeps the dependencies that earlier steps installed

    - name: Make sure that it is not the merge preview
      id: head
      shell: bash
      env:
        WANTED: ${{ github.event.pull_request.head.sha || github.sha }}
      run: |
        if [ "$(git rev-parse HEAD)" != "$WANTED" ]; then
          echo "::error::HEAD is not the commit under review."
          exit 2
        fi

    # -I keeps the branch's files off Python's import path.
    - name: Install sayso from this action's own checkout
      id: install
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
      run: |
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
        GATE_BASE: ${{ inputs.base || github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        GATE_DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        GATE_ACCEPT: ${{ inputs.accept-changes }}
        GATE_FENCES: ${{ inputs.fences }}
        SAYSO_SIGNING_KEY: ${{ inputs.signing-key }}
      run: |
        SAYSO_HOME=$(mktemp -d "$RUNNER_TEMP/sayso-home.XXXXXX")
        export SAYSO_HOME
        printf '[fences]\n%s\n' "$GATE_FENCES" > "$SAYSO_HOME/config.toml"
        # The first push of a branch has only zeros before it.
        [ -n "${GATE_BASE//0/}" ] || GATE_BASE=origin/$GATE_DEFAULT_BRANCH
        options=("--base=$GATE_BASE" "--summary=$GITHUB_STEP_SUMMARY" "--out=$SAYSO_HOME/receipt.json")
        if [ "$GATE_ACCEPT" = true ]; then options+=(--accept-changes); fi
        echo "receipt=$SAYSO_HOME/receipt.json" >> "$GITHUB_OUTPUT"
        exec "$GATE_PYTHON" -I -m sayso gate "${options[@]}"
