# What the cluster's scripts share.
set -euo pipefail
shopt -s inherit_errexit

# kernel-client gives the guests the addresses 198.18.0.2 and up. The pods of 198.18.0.N are in 198.19.N.0/24.
HOST=198.18.0.1 PODS=198.19.0.0/16 SERVICES=10.96.0.0/12

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

daemon() { # COMMAND...
  "$@" </dev/null >>"${LOGS-$WORK}/${1##*/}.log" 2>&1 &
}

await() { # SECONDS COMMAND...
  local end=$((SECONDS + $1)) output
  until output=$("${@:2}" 2>&1); do
    ((SECONDS < end)) || fail "${*:2} did not succeed in $1 s: $output"
    sleep 1
  done
}
