name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        pg: [13, 14, 15, 16, 17, 18, 19]
    env:
      PG: ${{ matrix.pg }}
    steps:
      - uses: actions/checkout@v4
      - name: Install what pgrx needs to build PostgreSQL
        run: |
          sudo apt-get update
          sudo apt-get install -y bison flex libclang-dev libicu-dev libreadline-dev libssl-dev pgxnclient pkg-config zlib1g-dev
      - uses: actions/cache@v4
        with:
          path: ~/.cache/pg_promise_guard
          key: pg${{ matrix.pg }}-${{ hashFiles('scripts/with-toolchain', 'Cargo.lock') }}
      - name: Install the real pg_living_assertions
        run: scripts/with-toolchain pgxn install pg_living_assertions
      - run: make test

  ci:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y build-essential bzip2 ca-certificates curl git procps
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: git config --global --add safe.directory '*' && .ci/run
