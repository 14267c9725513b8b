# A CloudNativePG custom query. postgres_exporter reads it too, by its deprecated --extend.query-path.
pg_promise_guard:
  query: SELECT current_database() AS datname, kind, severity, findings FROM promise_guard.metrics
  metrics:
    - datname: {usage: LABEL, description: Database}
    - kind: {usage: LABEL, description: Kind of finding}
    - severity: {usage: LABEL, description: Breach or gap}
    - findings: {usage: GAUGE, description: Findings that no waiver hides}
