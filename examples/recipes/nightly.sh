#!/usr/bin/env bash
# Scans every database of some servers, for node_exporter's textfile collector: nightly.sh FOLDER SERVICE...
# Each service is a section of ~/.pg_service.conf, and its password is in ~/.pgpass.
set -euo pipefail
metrics=$1/promise_guard.prom
shift
status=0
promise-guard scan --all-databases --format prometheus "${@/#/--dbname=service=}" >"$metrics.new" || status=$?
# In one step, so that no half-written file is collected. A breach or a failure must be published too.
mv "$metrics.new" "$metrics"
exit "$status"
