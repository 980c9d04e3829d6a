# sayso plan run plan.yaml
name: message
target_kind: local-records
allowed_origins: []
allowed_paths: [.]
checks:
  - id: sent-once
    type: sqlite_query
    path: outbox.db
    query: SELECT id FROM messages WHERE id = ? AND sent
    params: [digest]
    expect: {rows: 1}
    proves: The outbox marks the digest as sent exactly once
does_not_prove:
  - That the digest reached anyone's inbox.
