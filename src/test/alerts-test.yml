# Run by MonitoringIT, or with: promtool test rules src/test/alerts-test.yml
rule_files: [../../docker/monitoring/alerts.yml]
tests:
  - name: a standby is no cause for alarm, but a name that nobody serves is
    interval: 1m
    input_series:
      - {series: 'pgnfs_state{instance="a", server="x", state="serving"}', values: 1x9 0x9}
      - {series: 'pgnfs_state{instance="b", server="x", state="serving"}', values: 0x19}
      - {series: 'pgnfs_state{instance="a", server="x", state="waiting_for_database"}', values: 0x9 1x9}
      - {series: pgnfs_build_info, values: 1x19}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 9m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="PgnfsNotServing"}', value: 1}
          - {labels: '{alertname="PgnfsDatabaseAway"}', value: 1}

  - name: the very first I/O error alerts, the alert ends, and other errors never alert
    interval: 1m
    input_series:
      - {series: 'pgnfs_operation_errors_total{instance="a", status="IO"}', values: _x5 1x30 2x5}
      - {series: 'pgnfs_operation_errors_total{instance="b", status="NOENT"}', values: 0+9x40}
      - {series: pgnfs_build_info, values: 1x40}
    promql_expr_test:
      - {expr: count(ALERTS), eval_time: 6m, exp_samples: [{labels: '{}', value: 1}]}
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}
      - {expr: count(ALERTS), eval_time: 38m, exp_samples: [{labels: '{}', value: 1}]}

  - name: a process whose series have vanished is missed
    interval: 1m
    input_series:
      - {series: pgnfs_build_info, values: 1x5 stale}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 5m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 9m
        exp_samples: [{labels: '{alertname="PgnfsAbsent"}', value: 1}]

  - name: the first write that finds no space alerts
    interval: 1m
    input_series:
      - {series: 'pgnfs_operation_errors_total{instance="a", status="NOSPC"}', values: _x5 1x5}
      - {series: 'pgnfs_operation_errors_total{instance="b", status="EXIST"}', values: 0+9x10}
      - {series: pgnfs_build_info, values: 1x10}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS)
        eval_time: 6m
        exp_samples: [{labels: '{alertname="PgnfsNoSpace", instance="a"}', value: 1}]

  - name: a volume with no limit is never full
    interval: 1m
    input_series:
      - {series: 'pgnfs_volume_used_bytes{volume="free"}', values: 95x20}
      - {series: 'pgnfs_volume_limit_bytes{volume="free"}', values: 0x20}
      - {series: 'pgnfs_volume_used_bytes{volume="tight"}', values: 95x20}
      - {series: 'pgnfs_volume_limit_bytes{volume="tight"}', values: 100x20}
    alert_rule_test:
      - alertname: PgnfsVolumeNearlyFull
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, volume: tight}
            exp_annotations: {summary: The volume tight has used 95% of its --size.}

  - name: a tail that is applied in time is no alert, and one that is stuck is
    interval: 1m
    input_series:
      - {series: 'pgnfs_journal_tail_age_seconds{instance="busy"}', values: 0.05x5}
      - {series: 'pgnfs_journal_tail_age_seconds{instance="stuck"}', values: 0+60x5}
      - {series: pgnfs_build_info, values: 1x5}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 4m
        exp_samples: [{labels: '{alertname="PgnfsJournalStuck", instance="stuck"}', value: 1}]

  - name: a call that waits long alerts, unless the database is away
    interval: 1m
    input_series:
      - {series: 'pgnfs_oldest_call_age_seconds{instance="busy"}', values: 2x2}
      - {series: 'pgnfs_oldest_call_age_seconds{instance="blocked"}', values: 0 21 81}
      - {series: 'pgnfs_oldest_call_age_seconds{instance="away"}', values: 0 21 81}
      - {series: 'pgnfs_state{instance="blocked", state="waiting_for_database"}', values: 0x2}
      - {series: 'pgnfs_state{instance="away", state="waiting_for_database"}', values: 0 1 1}
      - {series: pgnfs_build_info, values: 1x2}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples: [{labels: '{alertname="PgnfsCallWaiting", instance="blocked"}', value: 1}]
