# shellcheck shell=bash
# What every ovsdb-server of an OVNCentral has in common.
set -euo pipefail

export OVS_RUNDIR=/var/run/ovn OVN_RUNDIR=/var/run/ovn
readonly tls=(--private-key=/etc/ovn/tls/tls.key --certificate=/etc/ovn/tls/tls.crt --ca-cert=/etc/ovn/tls/ca.crt)
# shellcheck disable=SC2034
readonly ovsdb_server=(ovsdb-server -vconsole:info -vsyslog:off -vfile:off "${tls[@]}" "--config-file=$OVN_RUNDIR/server.json")

# configure_server PORT SOCKET DATABASES. The listener is set here and not in a Connection row, so it is open
# before the server has joined, and a restore cannot close it.
configure_server() {
  local any=0.0.0.0
  [ ! -e /proc/net/if_inet6 ] || any='[::]'
  cat >"$OVN_RUNDIR/server.json" <<END
{"remotes": {"pssl:$1:$any": {"inactivity-probe": $INACTIVITY_PROBE_MS}, "punix:$2": {}}, "databases": {$3}}
END
}
