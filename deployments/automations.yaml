# What tells someone of a bad night; docs/nightly.md says how to use it.
# Put the id of a notification block in place of NOTIFICATION-BLOCK-ID.
automations:
  - name: vsum marks a silent run as crashed
    description: A run whose machine dies would stay Running, and have the next nights' runs cancelled.
    trigger:
      type: event
      posture: Proactive
      match_related: &vsum
        prefect.resource.role: flow
        prefect.resource.name: vsum
      for_each: [prefect.resource.id]
      after: [prefect.flow-run.heartbeat]
      expect:
        - prefect.flow-run.heartbeat
        - prefect.flow-run.Completed
        - prefect.flow-run.Failed
        - prefect.flow-run.Crashed
        - prefect.flow-run.Cancelled
      threshold: 1
      within: 600 # seconds; Prefect sends a heartbeat every 180
    actions:
      - type: change-flow-run-state
        state: CRASHED
        message: No heartbeat came, so its worker or its machine has died.

  - name: vsum reports a run that failed or crashed
    trigger:
      type: event
      posture: Reactive
      match_related: *vsum
      for_each: [prefect.resource.id]
      expect: [prefect.flow-run.Failed, prefect.flow-run.Crashed]
      threshold: 1
    actions:
      - type: send-notification
        block_document_id: NOTIFICATION-BLOCK-ID
        subject: A vsum run went wrong
        body: "{{ flow_run.name }} is {{ flow_run.state.name }}: {{ flow_run.state.message }}"

  - name: vsum reports a run that no worker takes
    trigger:
      type: event
      posture: Proactive
      match_related: *vsum
      for_each: [prefect.resource.id]
      after: [prefect.flow-run.Late]
      expect: [prefect.flow-run.Pending, prefect.flow-run.Running, prefect.flow-run.Cancelled]
      threshold: 1
      within: 900 # seconds
    actions:
      - type: send-notification
        block_document_id: NOTIFICATION-BLOCK-ID
        subject: A vsum run has not started
        body: "No worker has taken {{ flow_run.name }}."
