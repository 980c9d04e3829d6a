# python -m http.server 8000 --bind 127.0.0.1 --directory site &
# sayso plan run plan.yaml --target http://127.0.0.1:8000 --allow-local-targets
name: service
target_kind: staging-readonly
allowed_origins: ["http://127.0.0.1:8000"]
checks:
  - {id: answers, type: http_status, path: /health.json, expect: 200, proves: The service answers}
  - id: healthy
    type: http_json_field
    path: /health.json
    field: status
    equals: ok
    proves: The service reports itself healthy
  - id: version
    type: http_json_field
    path: /health.json
    field: build.version
    equals: "2.4.0"
    proves: Version 2.4.0 is the one running
does_not_prove:
  - That any other page works.
  - That every instance behind a load balancer runs this version.
