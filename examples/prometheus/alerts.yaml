# For the metrics of promise-guard scan --format prometheus, or of queries.yaml.
# Under CloudNativePG the metrics are cnpg_pg_promise_guard_findings and cnpg_collector_up.
groups:
  - name: pg_promise_guard
    rules:
      - alert: PromiseBroken
        expr: pg_promise_guard_findings{severity="breach"} > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.kind }} in {{ $labels.datname }}: see promise_breaks, or promise-guard scan"

      # Silence is not green: a database that stopped reporting, an exporter that never did, or nothing at all.
      - alert: PromiseScanSilent
        expr: |
          count by (instance, server, datname) (last_over_time(pg_promise_guard_findings[7d]))
            unless count by (instance, server, datname) (pg_promise_guard_findings)
          or on (instance) count by (instance) (pg_up) unless count by (instance) (pg_promise_guard_findings)
          or on () absent(pg_promise_guard_findings)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The scan does not answer, so a breach would go unseen

      # These two are for the client.
      - alert: PromiseScanFailed
        expr: pg_promise_guard_scan_failed > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.datname }} could not be judged, so a breach would go unseen"

      # A file stays when the job that writes it has stopped.
      - alert: PromiseScanStale
        expr: time() - pg_promise_guard_scan_timestamp_seconds > 26 * 3600
        labels: {severity: warning}
        annotations:
          summary: The last scan of {{ $labels.datname }} is more than a day old
