# sayso plan run plan.yaml
name: test-run
target_kind: ci-artifacts
allowed_origins: []
allowed_paths: [.]
checks:
  - id: both-shards
    type: junit_report
    path: reports
    expect: {files: 2, min_tests: 4, max_skipped: 0}
    proves: Both shards reported, and all tests in them passed
does_not_prove:
  - That the reports come from the code as it is now; `sayso run` binds a result to the code.
  - That the tests are adequate.
