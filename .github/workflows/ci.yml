name: CI

on:
  push:
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
          cache: false # root builds, with caches of its own
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # The test hosts need root. Git refuses root a checkout that is someone else's.
      - name: Build, lint and test
        run: |
          sudo -H git config --global --add safe.directory "$GITHUB_WORKSPACE"
          sudo -H env "PATH=$PATH" bash .ci/run
