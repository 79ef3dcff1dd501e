# Alert rules for a Prometheus that scrapes each ingest's /metrics as the job "coppice".
groups:
  - name: coppice
    rules:
      - alert: CoppiceDown
        expr: up{job="coppice"} == 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "ingest doesn't answer. Shards buffer their events, and then stall."}
      - alert: CoppiceRefusesRequests
        expr: sum by (instance, code) (rate(coppice_requests_total{code=~"Unavailable|Overloaded"}[5m])) > 0.1
        for: 5m
        labels: {severity: page}
        annotations: {summary: "Requests get {{ $labels.code }}. Read ingest's log, and check its disk."}
      - alert: CoppiceSlowReceipts
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(coppice_receipt_duration_seconds_bucket{verb="append"}[5m]))) > 0.25
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: "One receipt in a hundred takes over 250 ms. If commits are as slow, it is the disk."}
      - alert: CoppiceCompactorBehind
        expr: coppice_compactor_lag_seconds > 10
        for: 1m
        labels: {severity: page}
        annotations: {summary: "Nothing regrows, and levels can't be entered. Check that a compactor is running."}
      - alert: CoppiceFeedBehind
        expr: min_over_time(coppice_feed_lag[15m]) > 10000
        labels: {severity: ticket}
        annotations: {summary: "The feed has been behind for a quarter of an hour. Nothing is lost; check JetStream."}
      # This suits a --backup-every of up to a minute.
      - alert: CoppiceBackupBehind
        expr: coppice_backup_age_seconds > 300
        for: 5m
        labels: {severity: page}
        annotations: {summary: "A lost disk would lose {{ $value | humanizeDuration }} of writes. ingest's log says why."}
      - alert: CoppicePartitionNotServed
        expr: coppice_cluster_unserved > 0
        for: 10m
        labels: {severity: page}
        annotations: {summary: "A node has halted a partition, or can't catch up. Run coppice cluster."}
      - alert: CoppiceClockJumped
        expr: coppice_clock_jump_seconds > 0
        for: 15m
        labels: {severity: page}
        annotations: {summary: "The machine's clock is ahead of the shards'. Writes get the shards' time. Set the clocks."}
      - alert: CoppiceLogAhead
        expr: coppice_log_ahead_seconds > 0
        for: 1m
        labels: {severity: ticket}
        annotations: {summary: "A world's log is ahead of the clock, so new events get wrong times. ingest's log names it."}
      - alert: CoppiceDiskFilling
        expr: coppice_disk_free_bytes < 1e9 or predict_linear(coppice_disk_free_bytes[6h], 86400) < 0
        for: 15m
        labels: {severity: page}
        annotations: {summary: "The data disk is nearly full, or will be within a day. Writes are then refused."}
