name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm
    timeout-minutes: 45
    env:
      # The public data sets may not be redistributed; CONTRIBUTING.md gives their layout.
      HDEDGE_DATA: /data
      DATA_ARCHIVE_URL: ${{ secrets.DATA_ARCHIVE_URL }}
    steps:
      - uses: actions/checkout@v4
      - name: Fetch the data sets
        run: mkdir "$HDEDGE_DATA" && curl -fsSL "$DATA_ARCHIVE_URL" | tar -xz -C "$HDEDGE_DATA"
      - run: git config --global --add safe.directory "$PWD"
      - run: bash .ci/run
