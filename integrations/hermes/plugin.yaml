name: sayso
version: 0.1.0
description: Checks what the agent says against what it did, guards risky steps and signs a receipt.
provides_hooks:
  - on_session_start
  - subagent_start
  - pre_llm_call
  - pre_api_request
  - post_api_request
  - pre_tool_call
  - post_tool_call
  - transform_tool_result
  - pre_verify
  - transform_llm_output
  - post_llm_call
  - on_session_end
  - on_session_finalize
provides_tools:
  - sayso_plans
  - sayso_run_plan
  - sayso_receipt
  - sayso_verify
  - sayso_status
  - sayso_prove
  - sayso_check_draft
