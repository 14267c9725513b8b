name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  # Built on Debian 12, so that the library also loads on anything newer.
  package:
    runs-on: ubuntu-24.04
    container: debian:12
    strategy:
      matrix:
        pg: [13, 14, 15, 16, 17, 18, 19]
    steps:
      - run: |
          apt-get update
          apt-get install -y bison build-essential ca-certificates curl flex git libclang-dev libicu-dev libreadline-dev libssl-dev pkg-config python3-venv zlib1g-dev
      - uses: actions/checkout@v4
      - run: make package PG=${{ matrix.pg }}
      - if: matrix.pg == 18
        run: make package-cli
      - uses: actions/upload-artifact@v4
        with:
          name: pg${{ matrix.pg }}
          path: dist

  release:
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: make dist
      - name: Check the tag against the version
        run: test -e "dist/pg_promise_guard-${GITHUB_REF_NAME#v}.zip"
      - run: gh release create "$GITHUB_REF_NAME" --notes-file CHANGELOG.md dist/*
        env:
          GH_TOKEN: ${{ github.token }}
