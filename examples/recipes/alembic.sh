#!/usr/bin/env bash
# A CI job that fails if the migrations break a promise. PGHOST and its like name an empty database.
set -euo pipefail
alembic upgrade head
promise-guard scan
