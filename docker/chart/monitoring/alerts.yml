# Prometheus alert rules for pgnfs. Only PgnfsDown depends on the scrape job being called pgnfs.
groups:
  - name: pgnfs
    rules:
      - alert: PgnfsDown
        expr: up{job="pgnfs"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer on its HTTP port."

      # A pod that is pending has no target to be down, and no series to be zero.
      - alert: PgnfsAbsent
        expr: absent(pgnfs_build_info)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No pgnfs process is being scraped. On Kubernetes, its pod may be pending."

      - alert: PgnfsNotServing
        expr: max by (job, namespace, server) (pgnfs_state{state="serving"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No process serves {{ $labels.server }}, so its clients wait."

      - alert: PgnfsDatabaseAway
        expr: pgnfs_state{state="waiting_for_database"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach PostgreSQL. Restarting pgnfs will not help."

      # A series of errors begins at its first error, which increase() alone would miss.
      - alert: PgnfsIoErrors
        expr: |
          sum by (job, instance) (
            increase(pgnfs_operation_errors_total{status="IO"}[10m]) > 0
            or (pgnfs_operation_errors_total{status="IO"}
                unless pgnfs_operation_errors_total{status="IO"} offset 10m)
          )
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} gave clients I/O errors. Read its log, and run pgnfs check --data."

      - alert: PgnfsNoSpace
        expr: |
          sum by (job, instance) (
            increase(pgnfs_operation_errors_total{status="NOSPC"}[10m]) > 0
            or (pgnfs_operation_errors_total{status="NOSPC"}
                unless pgnfs_operation_errors_total{status="NOSPC"} offset 10m)
          )
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} told clients that there is no space. The database's disk is full, or a volume is at its limit."

      - alert: PgnfsVolumeNearlyFull
        expr: pgnfs_volume_used_bytes / (pgnfs_volume_limit_bytes > 0) > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The volume {{ $labels.volume }} has used {{ $value | humanizePercentage }} of its --size."

      - alert: PgnfsVolumeNearlyOutOfFiles
        expr: pgnfs_volume_files / (pgnfs_volume_files_limit > 0) > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The volume {{ $labels.volume }} has used {{ $value | humanizePercentage }} of its --files."

      - alert: PgnfsSlowCalls
        expr: |
          histogram_quantile(0.99,
            sum by (job, instance, le) (rate(pgnfs_call_duration_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One call in a hundred to {{ $labels.instance }} takes over a second."

      # The histogram above hears of a call only when it ends. An outage has an alert of its own.
      - alert: PgnfsCallWaiting
        expr: |
          pgnfs_oldest_call_age_seconds > 15
            unless on (job, instance) pgnfs_state{state="waiting_for_database"} == 1
        labels: {severity: warning}
        annotations:
          summary: "A call to {{ $labels.instance }} has waited {{ $value | humanizeDuration }}. Its log and pgnfs top say what for."

      - alert: PgnfsSlowCommits
        expr: |
          rate(pgnfs_commit_duration_seconds_sum[5m])
            / rate(pgnfs_commit_duration_seconds_count[5m]) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "PostgreSQL takes {{ $value | humanizeDuration }} for a commit of {{ $labels.instance }}."

      - alert: PgnfsJournalStuck
        expr: pgnfs_journal_tail_age_seconds > 60
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot apply a volume's journal, so changes to that volume wait or fail."

      - alert: PgnfsPoolExhausted
        expr: pgnfs_pool_waiting > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Calls to {{ $labels.instance }} keep waiting for a connection. Raise --pool-size."

      - alert: PgnfsMaintenanceFailing
        expr: increase(pgnfs_maintenance_failures_total[30m]) > 2
        labels: {severity: warning}
        annotations:
          summary: "The task {{ $labels.task }} keeps failing on {{ $labels.instance }}. Its log says why."

      - alert: PgnfsShortOfHeap
        expr: sum by (job, instance) (rate(jvm_gc_pause_seconds_sum[5m])) > 0.25 and on (job, instance) pgnfs_build_info
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} collects garbage a quarter of the time. Give it more memory or smaller caches."

      - alert: PgnfsExportsReloadFailed
        expr: pgnfs_exports_reload_failed == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The exports file of {{ $labels.instance }} has a mistake. The old rules hold, but a restart would fail."

      - alert: PgnfsClientsRefused
        expr: rate(pgnfs_refusals_total[5m]) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} keeps refusing a client. Its log says what the client lacks."
