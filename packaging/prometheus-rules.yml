# Example alert rules, for a scrape job called "holdover" on /metrics.
# Search the runbook for the `kind` of a problem.
groups:
  - name: holdover
    rules:
      - alert: HoldoverDown
        expr: up{job="holdover"} == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: Holdover is down, and cannot say so itself. Sends through its gateway fail.

      - alert: HoldoverDanger
        expr: holdover_problems{severity="danger"} > 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "Holdover needs someone now ({{ $labels.kind }}). Run `holdover status`."

      - alert: HoldoverWarning
        expr: holdover_problems{severity="warning"} > 0
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "Holdover has a problem ({{ $labels.kind }}). Run `holdover status`."

      - alert: HoldoverBacklog
        expr: holdover_backlog_records > 10000
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: Webhooks are stored faster than they are applied, so approved rows wait.

      - alert: HoldoverDiskFilling
        expr: predict_linear(holdover_disk_free_bytes[6h], 86400) < 0
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: At this rate the disk of data_dir is full within a day.

      - alert: HoldoverUnknownOutcomes
        expr: delta(holdover_holds{state="unknown"}[30m]) > 5
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: Sends are getting no answer from Meta. Each spends its retry.

      - alert: HoldoverAlertsUndelivered
        expr: increase(holdover_alert_failures_total[15m]) > 3
        labels: {severity: ticket}
        annotations:
          summary: Holdover cannot post to its alert URL. Run `holdover doctor --test-alerts`.
