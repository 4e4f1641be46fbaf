# Builds the single file for each processor. For a version tag, also publishes them.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Build on Debian 12, because the runner's own glibc is newer than many users'
        run: docker run --rm --volume "$PWD:/source" debian:12 /source/scripts/release
      - name: Start it on glibc 2.34, with no other library installed for it
        run: docker run --rm --volume "$PWD/build/release/dist:/dist:ro" almalinux:9-minimal "/dist/sandy-net-linux-$(uname -m)" --version
      - name: Run a jail with inspection
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          "build/release/dist/sandy-net-linux-$(uname -m)" run --inspect --allow a.example.test -- true
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: build/release/dist/
          if-no-files-found: error
  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: built
      - name: Join the checksums, and check the files against them
        run: |
          cat built/*/SHA256SUMS >SHA256SUMS
          mv built/ubuntu-24.04/LICENSES.txt .
          mv built/*/sandy-net-linux-* .
          sha256sum --check --strict SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes sandy-net-linux-* SHA256SUMS LICENSES.txt
        env:
          GH_TOKEN: ${{ github.token }}
