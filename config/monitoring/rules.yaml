# Each rule adds up, or takes the worst of, the replicas of one installation, which
# the label namespace names. test/monitoring has a case in which it fires, and one in which it must not.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: pabal
  namespace: pabal-system
  labels: {app.kubernetes.io/name: pabal}
spec:
  groups:
  - name: pabal
    rules:
    - alert: PabalDown
      expr: absent(pabal_leader)
      for: 5m
      labels: {severity: critical}
      annotations:
        summary: No replica of Pabal gives metrics.
        description: Either none runs, and nothing is sent, or Prometheus cannot reach them.
        runbook: docs/operations.md#pabaldown
    - alert: PabalNoLeader
      expr: max by (namespace) (pabal_leader) == 0
      for: 5m
      labels: {severity: critical}
      annotations:
        summary: No replica of Pabal leads.
        description: Notifications, sources, the archive and deletion have stopped.
        runbook: docs/operations.md#pabalnoleader
    - alert: PabalShardsUnowned
      expr: max by (namespace) (pabal_shards_wanted) - sum by (namespace) (pabal_shards) > 0
      for: 5m
      labels: {severity: critical}
      annotations:
        summary: Some of Pabal's messages have no replica to send them.
        description: 'Shards without an owner: {{ $value }}.'
        runbook: docs/operations.md#pabalshardsunowned
    - alert: PabalUrgentDeliveriesLate
      expr: |-
        max by (namespace, priority) (pabal_oldest_due_seconds{priority="critical"}) > 30
        or max by (namespace, priority) (pabal_oldest_due_seconds{priority="high"}) > 300
      for: 2m
      labels: {severity: critical}
      annotations:
        summary: Urgent messages are waiting.
        description: 'A delivery of priority {{ $labels.priority }} has been due for {{ $value | humanizeDuration }}.'
        runbook: docs/operations.md#pabalurgentdeliverieslate
    - alert: PabalDeliveriesLate
      expr: max by (namespace) (pabal_oldest_due_seconds{priority="normal"}) > 3600
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: Messages are waiting.
        description: 'A delivery of priority normal has been due for {{ $value | humanizeDuration }}.'
        runbook: docs/operations.md#pabaldeliverieslate
    - alert: PabalDeliveriesBlocked
      expr: max by (namespace, reason) (pabal_deliveries{phase="PENDING", reason=~"NoProvider|NoTemplate|ProviderUnavailable|NotConfigured|Restored"}) > 0
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: Messages wait for something that only a person can give.
        description: 'Deliveries that wait as {{ $labels.reason }}: {{ $value }}.'
        runbook: docs/operations.md#pabaldeliveriesblocked
    - alert: PabalDeliveriesFailing
      expr: |-
        sum by (namespace, channel) (increase(pabal_deliveries_finished_total{reason=~"Expired|Invalid|AttemptsExhausted|Rejected|Undelivered|OutcomeUnknown|NoReport"}[15m])) >= 20
        and
        sum by (namespace, channel) (increase(pabal_deliveries_finished_total{reason=~"Expired|Invalid|AttemptsExhausted|Rejected|Undelivered|OutcomeUnknown|NoReport"}[15m]))
          > 0.1 * sum by (namespace, channel) (increase(pabal_deliveries_finished_total[15m]))
      for: 10m
      labels: {severity: warning}
      annotations:
        summary: More than a tenth of a channel's messages fail.
        description: 'About {{ $value | printf "%.0f" }} deliveries by {{ $labels.channel }} failed in 15 minutes.'
        runbook: docs/operations.md#pabaldeliveriesfailing
    - alert: PabalCircuitOpen
      expr: max by (namespace, provider_namespace, provider) (pabal_circuit_open) == 1
      for: 5m
      labels: {severity: warning}
      annotations:
        summary: A vendor is failing.
        description: 'The circuit of {{ $labels.provider_namespace }}/{{ $labels.provider }} is open.'
        runbook: docs/operations.md#pabalcircuitopen
    - alert: PabalStoreFilling
      expr: max by (namespace) ((pabal_store_live_bytes + pabal_store_history_bytes) / pabal_store_budget_bytes) > 0.65
      for: 30m
      labels: {severity: warning}
      annotations:
        summary: Pabal holds back its busiest namespaces.
        description: '{{ $value | humanizePercentage }} of the store budget is spent.'
        runbook: docs/operations.md#pabalstorefilling
    - alert: PabalStoreFull
      expr: max by (namespace) ((pabal_store_live_bytes + pabal_store_history_bytes) / pabal_store_budget_bytes) > 0.85
      for: 10m
      labels: {severity: critical}
      annotations:
        summary: Pabal takes in only critical messages.
        description: '{{ $value | humanizePercentage }} of the store budget is spent.'
        runbook: docs/operations.md#pabalstorefull
    - alert: PabalDatabaseDown
      expr: min by (namespace) (pabal_database_up) == 0
      for: 5m
      labels: {severity: critical}
      annotations:
        summary: Pabal cannot use its database.
        description: Notifications, and messages with an idempotency key or a subscriber, are waiting.
        runbook: docs/operations.md#pabaldatabasedown
    - alert: PabalArchiveBehind
      expr: max by (namespace) (pabal_archive_backlog_objects and pabal_leader == 1) > 1000
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: Pabal's archive does not keep up.
        description: 'Objects that wait to be archived: {{ $value }}.'
        runbook: docs/operations.md#pabalarchivebehind
    - alert: PabalNotificationsBlocked
      expr: max by (namespace, reason) (pabal_notifications{reason=~"NoType|NoTemplate|NotConfigured|Restored"}) > 0
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: Notifications wait for something that only a person can give.
        description: 'Notifications that wait as {{ $labels.reason }}: {{ $value }}.'
        runbook: docs/operations.md#pabalnotificationsblocked
    - alert: PabalOutboxStuck
      expr: max by (namespace) (pabal_outbox_oldest_seconds) > 120
      for: 5m
      labels: {severity: warning}
      annotations:
        summary: A Notification's batch cannot be created.
        description: 'It was decided on {{ $value | humanizeDuration }} ago.'
        runbook: docs/operations.md#pabaloutboxstuck
    - alert: PabalReleasesLate
      expr: max by (namespace) (pabal_release_delay_seconds) > 1800
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: Digests, or messages that were held for quiet hours or a cap, are late.
        description: 'One has been due for {{ $value | humanizeDuration }}.'
        runbook: docs/operations.md#pabalreleaseslate
    - alert: PabalSourceStopped
      expr: max by (namespace, source_namespace, source) (pabal_source_ready) == 0
      for: 10m
      labels: {severity: warning}
      annotations:
        summary: A MessageSource does not read.
        description: 'The records of {{ $labels.source_namespace }}/{{ $labels.source }} wait at the broker.'
        runbook: docs/operations.md#pabalsourcestopped
    - alert: PabalSourceRejecting
      expr: sum by (namespace, source_namespace, source) (increase(pabal_source_records_total{outcome="rejected"}[15m])) > 0
      labels: {severity: warning}
      annotations:
        summary: A producer writes records that cannot be sent.
        description: '{{ $labels.source_namespace }}/{{ $labels.source }} has rejected records in the last 15 minutes.'
        runbook: docs/operations.md#pabalsourcerejecting
    - alert: PabalAPIRefusing
      expr: sum by (namespace, code) (rate(pabal_api_refusals_total{code=~"429|503"}[5m])) > 0.1
      for: 10m
      labels: {severity: warning}
      annotations:
        summary: Pabal's REST API turns callers away.
        description: 'It answers {{ $labels.code }} to {{ $value | printf "%.1f" }} requests a second.'
        runbook: docs/operations.md#pabalapirefusing
