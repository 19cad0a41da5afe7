#!/bin/sh
# Installs overkit from the checkout or unpacked release archive that this file is in.
# Arguments go to `overkit install`: --statusline, --policy, --codex, --dry-run and the rest.
set -eu

fail() {
  echo "$1" >&2
  exit 1
}

build() (
  cd "$1"
  bun=$(scripts/get-bun.sh)
  echo "Building overkit" >&2
  "$bun" install --production --frozen-lockfile --ignore-scripts --no-summary >&2 ||
    fail "Could not fetch the packages that overkit is built from. Check the network and try again."
  "$bun" build.ts
)

main() {
  root=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
  if [ -n "${SUDO_USER:-}" ] && [ "$(id -u)" = 0 ]; then
    fail "overkit installs into your own home folder. Run ./install.sh without sudo."
  fi
  if [ -f "$root/scripts/multicall.ts" ]; then
    build "$root"
    program=$root/dist/overkit
  elif [ -f "$root/overkit" ]; then
    program=$root/overkit
  else
    fail "install.sh installs the checkout or unpacked release archive that it is in. Run it from one."
  fi
  "$program" --version >/dev/null ||
    fail "$program does not run on this machine ($(uname -sm)). Check that it is for this system, and that programs may run from its folder."
  exec "$program" install "$@"
}

main "$@"
