# promtool test rules alerts_test.yml
# Each test lists every firing alert, so a rule that fires in another's case fails too. Series have a value a minute.
rule_files: [alerts.yml]
tests:
  - name: a queue stalls while another works, and goes on
    interval: 1m
    input_series:
      - {series: 'up{job="pnrelabel", instance="a"}', values: 1x150}
      - {series: 'pnrelabel_backlog_age_seconds{queue="gpu"}', values: 0+60x150}
      - {series: 'pnrelabel_work_done_items{queue="gpu"}', values: 5x100 6+1x49}
      - {series: 'pnrelabel_backlog_age_seconds{queue="cpu"}', values: 0+60x150}
      - {series: 'pnrelabel_work_done_items{queue="cpu"}', values: 0+1x150}
    promql_expr_test:
      - expr: &firing 'count by (alertname, queue) (ALERTS{alertstate="firing"})'
        eval_time: 55m
        exp_samples: []
      - expr: *firing
        eval_time: 90m
        exp_samples: [{labels: '{alertname="RunStalled", queue="gpu"}', value: 1}]
      - expr: *firing
        eval_time: 105m
        exp_samples: []

  - name: a long training that advances is no stall, and neither is an idle queue
    interval: 1m
    input_series:
      - {series: 'up{job="pnrelabel", instance="a"}', values: 1x150}
      - {series: 'pnrelabel_backlog_age_seconds{queue="gpu"}', values: 0+60x150}
      - {series: 'pnrelabel_work_done_items{queue="gpu"}', values: 0+0.001x150}
      - {series: 'pnrelabel_backlog_age_seconds{queue="cpu"}', values: 0x150}
      - {series: 'pnrelabel_work_done_items{queue="cpu"}', values: 0x150}
    promql_expr_test:
      - expr: *firing
        eval_time: 150m
        exp_samples: []

  - name: a queue with work waits for a worker
    interval: 1m
    input_series:
      - {series: 'up{job="pnrelabel", instance="a"}', values: 1x30}
      - {series: 'pnrelabel_broker_up', values: 1x30}
      - {series: 'pnrelabel_workers{queue="gpu"}', values: 0x20 1x9}
      - {series: 'pnrelabel_backlog_items{queue="gpu"}', values: 3x30}
      - {series: 'pnrelabel_workers{queue="cpu"}', values: 0x30}
      - {series: 'pnrelabel_backlog_items{queue="cpu"}', values: 0x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: []
      - expr: *firing
        eval_time: 15m
        exp_samples: [{labels: '{alertname="QueueUnserved", queue="gpu"}', value: 1}]
      - expr: *firing
        eval_time: 25m
        exp_samples: []

  - name: the scheduler stops in mid-run, and is started again
    interval: 1m
    input_series:
      - {series: 'up{job="pnrelabel", instance="a"}', values: 1x160}
      - {series: 'pnrelabel_broker_up', values: 1x160}
      - {series: 'pnrelabel_runs_running', values: 1x160}
      - {series: 'pnrelabel_poll_interval_seconds', values: 3600x160}
      - {series: 'pnrelabel_poll_age_seconds', values: 0+60x150 0+60x9}
    promql_expr_test:
      - expr: *firing
        eval_time: 115m
        exp_samples: []
      - expr: *firing
        eval_time: 145m
        exp_samples: [{labels: '{alertname="ScheduleMissed"}', value: 1}]
      - expr: *firing
        eval_time: 155m
        exp_samples: []

  - name: a scheduler without a broker needs no worker, and may be busy
    interval: 1m
    input_series:
      - {series: 'up{job="pnrelabel", instance="a"}', values: 1x200}
      - {series: 'pnrelabel_workers{queue="cpu"}', values: 0x200}
      - {series: 'pnrelabel_backlog_items{queue="cpu"}', values: 3x200}
      - {series: 'pnrelabel_runs_running', values: 1x160 0x39}
      - {series: 'pnrelabel_poll_interval_seconds', values: 3600x200}
      - {series: 'pnrelabel_poll_age_seconds', values: 0+60x200}
    promql_expr_test:
      - expr: *firing
        eval_time: 155m
        exp_samples: []
      - expr: *firing
        eval_time: 190m
        exp_samples: [{labels: '{alertname="ScheduleMissed"}', value: 1}]

  - name: polls fail until the source is back
    interval: 1m
    input_series:
      - {series: 'up{job="pnrelabel", instance="a"}', values: 1x400}
      - {series: 'pnrelabel_poll_failed', values: 1x380 0x19}
    promql_expr_test:
      - expr: *firing
        eval_time: 5h
        exp_samples: []
      - expr: *firing
        eval_time: 370m
        exp_samples: [{labels: '{alertname="PollsFailing"}', value: 1}]
      - expr: *firing
        eval_time: 390m
        exp_samples: []

  - name: a gap outlasts an upload, and is filled
    interval: 1m
    input_series:
      - {series: 'up{job="pnrelabel", instance="a"}', values: 1x220}
      - {series: 'pnrelabel_source_missing_files', values: 2x200 0x19}
    promql_expr_test:
      - expr: *firing
        eval_time: 2h
        exp_samples: []
      - expr: *firing
        eval_time: 190m
        exp_samples: [{labels: '{alertname="SourceGap"}', value: 1}]
      - expr: *firing
        eval_time: 210m
        exp_samples: []

  - name: a file fails at each hourly try, until it is skipped
    interval: 1m
    input_series:
      - {series: 'up{job="pnrelabel", instance="a"}', values: 1x280}
      - {series: 'pnrelabel_source_failing_files', values: 1x54 0x4 1x54 0x4 1x54 0x4 1x49 0x50}
      - {series: 'pnrelabel_scheduled_run_stopped', values: 1x54 0x4 1x54 0x4 1x54 0x4 1x49 0x50}
    promql_expr_test:
      - expr: *firing
        eval_time: 170m
        exp_samples: []
      - expr: *firing
        eval_time: 200m
        exp_samples: [{labels: '{alertname="FileFailing"}', value: 1}]
      - expr: *firing
        eval_time: 270m
        exp_samples: []

  - name: a scheduled run is cancelled, and retried
    interval: 1m
    input_series:
      - {series: 'up{job="pnrelabel", instance="a"}', values: 1x40}
      - {series: 'pnrelabel_scheduled_run_stopped', values: 1x30 0x9}
      - {series: 'pnrelabel_source_failing_files', values: 0x40}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples: []
      - expr: *firing
        eval_time: 20m
        exp_samples: [{labels: '{alertname="ScheduledRunStopped"}', value: 1}]
      - expr: *firing
        eval_time: 35m
        exp_samples: []

  - name: a hung item that soon succeeds is no alert, and one that does not is
    interval: 1m
    input_series:
      - {series: 'up{job="pnrelabel", instance="a"}', values: 1x40}
      - {series: 'pnrelabel_hung_items{queue="cpu"}', values: 1x5 0x34}
      - {series: 'pnrelabel_hung_items{queue="gpu"}', values: 1x30 0x9}
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 20m
        exp_samples: [{labels: '{alertname="ItemsHung", queue="gpu"}', value: 1}]
      - expr: *firing
        eval_time: 35m
        exp_samples: []

  - name: failed items that two processes report are one alert, until the run is retried
    interval: 1m
    input_series:
      - {series: 'up{job="pnrelabel", instance="a"}', values: 1x30}
      - {series: 'pnrelabel_failed_items{queue="ingest", instance="a"}', values: 2x20 0x9}
      - {series: 'pnrelabel_failed_items{queue="ingest", instance="b"}', values: 2x20 0x9}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples: [{labels: '{alertname="ItemsFailed", queue="ingest"}', value: 1}]
      - expr: *firing
        eval_time: 25m
        exp_samples: []

  - name: a run is held until it is published
    interval: 1m
    input_series:
      - {series: 'up{job="pnrelabel", instance="a"}', values: 1x30}
      - {series: 'pnrelabel_runs_held', values: 0x9 1x9 0x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: []
      - expr: *firing
        eval_time: 15m
        exp_samples: [{labels: '{alertname="RunHeld"}', value: 1}]
      - expr: *firing
        eval_time: 25m
        exp_samples: []

  - name: a small drop passes, and a large one fires until it is rolled back or three days old
    interval: 1m
    input_series:
      - {series: 'up{job="pnrelabel", instance="a"}', values: 1x40}
      - {series: 'pnrelabel_published_f1_drop', values: 0.01x9 0.05x9 0x9 0.05x10}
      - {series: 'pnrelabel_published_age_seconds', values: 60x29 260000x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: []
      - expr: *firing
        eval_time: 15m
        exp_samples: [{labels: '{alertname="QualityDropped"}', value: 1}]
      - expr: *firing
        eval_time: 25m
        exp_samples: []
      - expr: *firing
        eval_time: 35m
        exp_samples: []

  - name: a server is down when no process reaches it
    interval: 1m
    input_series:
      - {series: 'up{job="pnrelabel", instance="a"}', values: 1x30}
      - {series: 'pnrelabel_database_up{instance="a"}', values: 0x20 1x9}
      - {series: 'pnrelabel_database_up{instance="b"}', values: 1x9 0x20}
      - {series: 'pnrelabel_broker_up{instance="a"}', values: 1x9 0x10 1x9}
    promql_expr_test:
      - expr: *firing
        eval_time: 9m
        exp_samples: []
      - expr: *firing
        eval_time: 18m
        exp_samples: [{labels: '{alertname="DatabaseDown"}', value: 1}, {labels: '{alertname="BrokerDown"}', value: 1}]
      - expr: *firing
        eval_time: 25m
        exp_samples: []

  - name: a service is down, and comes back
    interval: 1m
    input_series:
      - {series: 'up{job="pnrelabel", instance="a"}', values: 1x30}
      - {series: 'up{job="pnrelabel", instance="b"}', values: 0x20 1x9}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: []
      - expr: *firing
        eval_time: 15m
        exp_samples: [{labels: '{alertname="ServiceDown"}', value: 1}]
      - expr: *firing
        eval_time: 25m
        exp_samples: []

  - name: nothing is scraped
    interval: 1m
    input_series:
      - {series: 'up{job="other"}', values: 1x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples: [{labels: '{alertname="ServiceDown"}', value: 1}]
