# For `promtool test rules`.
rule_files: [../../../../examples/prometheus/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'pg_up{instance="a"}', values: 1x60}
      - {series: 'pg_promise_guard_findings{instance="a", datname="shop", kind="disabled_trigger", severity="breach"}', values: 0x10 1x10 0x38}
      - {series: 'pg_promise_guard_findings{instance="a", datname="shop", kind="invalid_index", severity="gap"}', values: 3x60}
      - {series: 'pg_promise_guard_findings{instance="a", datname="quiet", kind="invalid_index", severity="gap"}', values: 0x20 stale}
      - {series: 'pg_up{instance="never"}', values: _x39 1x20}
    alert_rule_test:
      - {eval_time: 10m, alertname: PromiseBroken}
      - {eval_time: 20m, alertname: PromiseScanSilent}
      - eval_time: 20m
        alertname: PromiseBroken
        exp_alerts:
          - exp_labels: {instance: a, datname: shop, kind: disabled_trigger, severity: critical}
            exp_annotations: {summary: "disabled_trigger in shop: see promise_breaks, or promise-guard scan"}
      - eval_time: 55m
        alertname: PromiseScanSilent
        exp_alerts:
          - exp_labels: {instance: a, datname: quiet, severity: warning}
            exp_annotations: &silent {summary: "The scan does not answer, so a breach would go unseen"}
          - exp_labels: {instance: never, severity: warning}
            exp_annotations: *silent
  - interval: 1m
    input_series: []
    alert_rule_test:
      - eval_time: 15m
        alertname: PromiseScanSilent
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: *silent
  # The client's file: one database fails from the start, and the job stops after an hour.
  - interval: 1m
    input_series:
      - {series: 'pg_promise_guard_findings{instance="a", server="x", datname="shop", kind="disabled_trigger", severity="breach"}', values: 0x1700}
      - {series: 'pg_promise_guard_scan_failed{instance="a", server="y", datname="shop"}', values: 1x1700}
      - {series: 'pg_promise_guard_scan_timestamp_seconds{instance="a", server="x", datname="shop"}', values: 0+60x60 3600x1640}
    alert_rule_test:
      - eval_time: 15m
        alertname: PromiseScanFailed
        exp_alerts:
          - exp_labels: {instance: a, server: y, datname: shop, severity: warning}
            exp_annotations: {summary: "shop could not be judged, so a breach would go unseen"}
      - {eval_time: 25h, alertname: PromiseScanStale}
      - eval_time: 28h
        alertname: PromiseScanStale
        exp_alerts:
          - exp_labels: {instance: a, server: x, datname: shop, severity: warning}
            exp_annotations: {summary: "The last scan of shop is more than a day old"}
