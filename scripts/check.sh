#!/usr/bin/env bash
# Every check: lint, types, shell scripts, the lockfile and the tests. Arguments go to `bun test`.
# It fetches what it can without root, into .tools/ and node_modules/, and the rest with the system's package manager.
set -euo pipefail
cd "$(dirname "$0")/.."

step() { printf '\n== %s\n' "$1" >&2; }
has() { command -v "$1" >/dev/null; }

# Debian's package holds one self-contained program, so unpacking it needs no root.
fetch_shellcheck() (
  has apt-get || return
  mkdir -p .tools/bin .tools/shellcheck && cd .tools/shellcheck || return
  apt-get download shellcheck && dpkg-deb -x shellcheck_*.deb . || return
  usr/bin/shellcheck --version >/dev/null && ln -sf ../shellcheck/usr/bin/shellcheck ../bin/shellcheck
)

# Prints the system packages that are needed and missing, under their Debian names.
missing_packages() {
  local program
  for program in shellcheck openssl git zsh fish npm tar gzip tmux; do has "$program" || echo "$program"; done
  [ "$(uname -s)" = Linux ] || return 0
  # Its plistlib reads the launchd job, as plutil does on macOS.
  has python3 || echo python3
  has bwrap || echo bubblewrap
  has socat || echo socat
  has curl || echo curl
  /usr/bin/python3 -c "import ensurepip" 2>/dev/null || echo python3-venv
  has ps || echo procps
  # The Mac mode compiles its stand-in for the system library.
  has cc || echo gcc libc6-dev
  has ssh || echo openssh-client
  has sshd || [ -x /usr/sbin/sshd ] || echo openssh-server
  has dbus-run-session || echo dbus-daemon
  has dbus-send || echo dbus-bin
  has gnome-keyring-daemon || echo gnome-keyring
  has secret-tool || echo libsecret-tools
  has systemd-analyze || echo systemd
  has strace || echo strace
  [ -d /etc/ssl/certs ] || echo ca-certificates
}

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

install_system_packages() {
  local packages
  has shellcheck || fetch_shellcheck || true
  read -ra packages <<<"$(missing_packages | xargs)"
  [ ${#packages[@]} -gt 0 ] || return 0
  echo "Installing ${packages[*]}" >&2
  if has apt-get; then
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${packages[@]}" >/dev/null
  elif has brew; then
    brew install "${packages[@]}"
  else
    echo "This script can install them only with apt-get or Homebrew. Those are their names in Debian." >&2
    return 1
  fi
}

check_shell_scripts() {
  find . \( -name node_modules -o -name .tools -o -name .git -o -name dist \) -prune -o \
    -type f \( -name '*.sh' -o -name '*.bash' -o -path ./.ci/run \) -exec shellcheck {} +
}

# A URL would tie everyone to the registry of whoever last changed the file.
check_lockfile() {
  ! grep -n '://' bun.lock
}

compile() {
  "$bun" --eval "require('./test/support/build.ts').compiledKit('$1')"
}

# Tests spend half of their time waiting, so there are two workers to a core. They also write and sync many gigabytes,
# which root can keep in memory, on a mount that only the tests see and that ends with them.
run_tests() {
  local tests=("$bun" test --parallel=$((2 * $(getconf _NPROCESSORS_ONLN))) --timings=test/timings.json --only-failures "$@")
  # Huge pages make each install's copy of the executable three times as fast.
  local mount='mkdir -p /var/tmp/ok && mount -t tmpfs -o huge=within_size tmpfs /var/tmp/ok'
  local in_memory=(unshare --mount sh -c "$mount"' && exec "$@"' sh)
  if "${in_memory[@]}" true 2>/dev/null; then
    TEST_SCRATCH=/var/tmp/ok/ "${in_memory[@]}" "${tests[@]}"
  else
    "${tests[@]}"
  fi
}

logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
failed=()
check() {
  step "$1"
  "${@:2}" 2>&1 | tee "$logs/$1" || failed+=("$1")
}

# A CI service may keep only the end of the output, so that is where the errors and then the names go.
report_failures() {
  local name
  for name in "${failed[@]}"; do
    step "Errors of: $name"
    { grep -E -m 8 -A 12 '^(error|[A-Za-z]*Error):|timed out' "$logs/$name" || tail -n 20 "$logs/$name"; } | cut -c 1-200
  done
  step "Failed"
  for name in "${failed[@]}"; do
    echo "$name"
    grep '^(fail)' "$logs/$name" | sort -u || true
  done
}

PATH=$PWD/.tools/bin:$PATH

step "Dependencies"
install_system_packages
# An sshd that root starts needs this folder, which its service would have made.
[ "$(id -u) $(uname -s)" != "0 Linux" ] || mkdir -p /run/sshd
bun=$(scripts/get-bun.sh)
"$bun" install --frozen-lockfile

# Compiling to machine code keeps only one core busy, so the other checks run meanwhile.
[ $# -gt 0 ] || TEST_BUILD=$("$bun" --print 'require("./scripts/build.ts").kindFor()')
export TEST_BUILD=${TEST_BUILD:-bytecode}
compile "$TEST_BUILD" >"$logs/compile" 2>&1 &
compiling=$!
check "Lint and format" "$bun" run --bun biome check --error-on-warnings .
check "Types" "$bun" run --bun tsc
check "Types of the bb plugin" "$bun" run --bun tsc -p lib/assets/bb-plugin
check "Shell scripts" check_shell_scripts
check "No URL in bun.lock" check_lockfile
[ "$TEST_BUILD" = bytecode ] || check "Bytecode" compile bytecode
wait "$compiling" || { cat "$logs/compile" >&2 && exit 1; }
check "Tests" run_tests "$@"

if [ ${#failed[@]} -gt 0 ]; then
  report_failures >&2
  exit 1
fi
step "All checks passed"
