name: test
on: [push, pull_request]
permissions:
  contents: read
jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the compatibility tests build earlier releases
      - name: Allow user namespaces, for the test network and each build
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: scripts/lint --python && scripts/check-includes
      - run: scripts/test
  macos:
    runs-on: macos-15
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - run: scripts/install --prefix "$RUNNER_TEMP/prefix"
      - run: tests/macos/check "$RUNNER_TEMP/prefix/bin/sandy-net"
