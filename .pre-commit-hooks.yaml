- id: sayso-status
  name: required checks passed on this code
  description: Fails unless every required check has passed on exactly this code. Runs no check.
  entry: sayso status --strict
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
