#!/bin/sh
# The npm package's `overkit`. It builds and installs overkit, and from then on stands for the installed one.
set -eu

installed=$HOME/.local/lib/overkit/bin/overkit
[ ! -x "$installed" ] || exec "$installed" "$@"

if [ "${1:-}" != install ]; then
  echo "overkit is not set up yet. Run: overkit install" >&2
  exit 1
fi
shift

# The tarball has the source beside this file. Installed from a git URL, this file is inside the source.
here=$(dirname "$(readlink -f "$0")")
source=$here/source
[ -d "$source" ] || source=$(cd "$here/../.." && pwd)
# npm's folder may belong to root, so the build happens in a copy.
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
trap 'exit 130' INT TERM
tar -cf - -C "$source" --exclude=./node_modules . | tar -xf - -C "$copy"
[ ! -f "$source/update-url" ] || source=$(cat "$source/update-url")
sh "$copy/install.sh" --source="$source" "$@"
