name: Check

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: check-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: System packages (Linux)
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -qq --no-install-recommends \
            dbus-daemon fish gnome-keyring libsecret-tools openssh-server shellcheck strace zsh
      - name: System packages (macOS)
        if: runner.os == 'macOS'
        run: brew install fish shellcheck
      # It fetches the pinned Bun with the runner's npm.
      - run: scripts/check.sh

  mac:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, macos-15-intel]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # Naming the shell turns on pipefail.
      - run: scripts/check-mac.sh | tee -a "$GITHUB_STEP_SUMMARY"
        shell: bash
