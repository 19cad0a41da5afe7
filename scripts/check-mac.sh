#!/bin/sh
# Checks on a Mac what the tests can only simulate, and prints a table to paste into a report. It needs no subscription,
# and works in a throwaway home with a keychain of its own. On Linux it runs against the tests' stand-ins for macOS.
set -eu
cd "$(dirname "$0")/.."

bun=$(scripts/get-bun.sh)
"$bun" install --frozen-lockfile --no-summary >&2
exec "$bun" scripts/check-mac/main.ts
