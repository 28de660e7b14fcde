# Every worker and the scheduler serve the same gauges, so each is read through `max`.
groups:
  - name: pnrelabel
    rules:
      - alert: RunStalled
        expr: >-
          max by (queue) (pnrelabel_backlog_age_seconds) > 3600
          and changes(max by (queue) (pnrelabel_work_done_items)[1h:1m]) == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The {{ $labels.queue }} queue has work, and has made no progress for an hour.
          runbook: docs/runbook.md#runstalled

      - alert: QueueUnserved
        expr: >-
          max by (queue) (pnrelabel_workers) == 0 and max by (queue) (pnrelabel_backlog_items) > 0
          and on () max(pnrelabel_broker_up)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The {{ $labels.queue }} queue has work and no worker.
          runbook: docs/runbook.md#queueunserved

      - alert: ScheduleMissed
        # Without a broker the scheduler does the work itself, and does not poll meanwhile.
        expr: >-
          max(pnrelabel_poll_age_seconds) > 2 * max(pnrelabel_poll_interval_seconds)
          unless (max(pnrelabel_runs_running) > 0 unless max(pnrelabel_broker_up))
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: The scheduler has missed two polls.
          runbook: docs/runbook.md#schedulemissed

      - alert: PollsFailing
        expr: max(pnrelabel_poll_failed) == 1
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: Every poll has failed for six hours.
          runbook: docs/runbook.md#pollsfailing

      - alert: SourceGap
        expr: max(pnrelabel_source_missing_files) > 0
        for: 3h
        labels: {severity: warning}
        annotations:
          summary: The source lacks a file, so the later ones are not labelled.
          runbook: docs/runbook.md#sourcegap

      - alert: FileFailing
        # The gauge is 0 while a poll tries the file again.
        expr: max_over_time(max(pnrelabel_source_failing_files)[30m:1m]) > 0
        for: 3h
        labels: {severity: warning}
        annotations:
          summary: One of the source's files has not loaded for three hours, so nothing new is published.
          runbook: docs/runbook.md#filefailing

      - alert: ScheduledRunStopped
        expr: max(pnrelabel_scheduled_run_stopped) == 1 unless max(pnrelabel_source_failing_files) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The scheduler's newest run has failed or was cancelled, so the source's news is not published.
          runbook: docs/runbook.md#scheduledrunstopped

      - alert: ItemsHung
        expr: max by (queue) (pnrelabel_hung_items) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: An item on the {{ $labels.queue }} queue was stopped for making no progress, and is still not done.
          runbook: docs/runbook.md#itemshung

      - alert: ItemsFailed
        expr: max by (queue) (pnrelabel_failed_items) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Items on the {{ $labels.queue }} queue were set aside, so their run cannot succeed.
          runbook: docs/runbook.md#itemsfailed

      - alert: RunHeld
        expr: max(pnrelabel_runs_held) > 0
        labels: {severity: warning}
        annotations:
          summary: A scheduled run was held back, and no later one is published until somebody looks.
          runbook: docs/runbook.md#runheld

      - alert: QualityDropped
        expr: max(pnrelabel_published_f1_drop) > 0.02 and max(pnrelabel_published_age_seconds) < 3 * 86400
        labels: {severity: warning}
        annotations:
          summary: The published run's held-out micro-F1 is over 0.02 below that of the one before.
          runbook: docs/runbook.md#qualitydropped

      - alert: DatabaseDown
        expr: max(pnrelabel_database_up) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No process can read PostgreSQL.
          runbook: docs/runbook.md#databasedown

      - alert: BrokerDown
        expr: max(pnrelabel_broker_up) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No process can reach Redis.
          runbook: docs/runbook.md#brokerdown

      - alert: ServiceDown
        expr: up{job="pnrelabel"} == 0 or absent(up{job="pnrelabel"})
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: A worker or the scheduler does not answer Prometheus.
          runbook: docs/runbook.md#servicedown
