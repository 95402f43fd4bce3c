# shellcheck shell=bash
# What the boot scripts share: the host's settings, and the little of systemd that they need.
set -eu
# shellcheck source=/dev/null
. "/lab/$HOSTNAME.env"

# Runs a daemon in the background, and again whenever it ends.
supervise() {
  while true; do
    "$@" || true
    sleep 1
  done >>"/var/log/${1##*/}.log" 2>&1 &
}

# A client that starts too early backs off, which takes longer than waiting here.
await_api() {
  for _ in $(seq 300); do
    curl --silent --fail --max-time 2 --cacert /lab/pki/ca.crt "$API_SERVER/readyz" \
      >/dev/null && return
    sleep 0.3
  done
}
