# Copy this to .github/workflows/, and fill in the action's owner and commit.
name: gate
on:
  pull_request:
    # A label or an edit of the description can change the verdict.
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
permissions:
  contents: read
concurrency:
  group: gate-${{ github.event.pull_request.number }}
  cancel-in-progress: true
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          persist-credentials: false # the checks run the pull request's code
      # Here, install what the checks need.
      - uses: OWNER/sayso@COMMIT
        with:
          accept-changes: ${{ contains(github.event.pull_request.labels.*.name, 'checks-changed') }}
