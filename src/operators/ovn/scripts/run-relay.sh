#!/bin/bash
# A relay of the Southbound database.
set -euo pipefail

export OVS_RUNDIR=/var/run/ovn
any=0.0.0.0
[ ! -e /proc/net/if_inet6 ] || any='[::]'
probe="{\"inactivity-probe\": $INACTIVITY_PROBE_MS}"
cat >"$OVS_RUNDIR/server.json" <<END
{"remotes": {"pssl:6642:$any": $probe, "punix:$OVS_RUNDIR/ovnsb_db.sock": {}},
 "databases": {"OVN_Southbound": {"service-model": "relay", "source": {"$OVN_SB_CONNECTION": $probe}}}}
END
exec ovsdb-server -vconsole:info -vsyslog:off -vfile:off "--config-file=$OVS_RUNDIR/server.json" \
  "--unixctl=$OVS_RUNDIR/ovnsb_db.ctl" \
  --private-key=/etc/ovn/tls/tls.key --certificate=/etc/ovn/tls/tls.crt --ca-cert=/etc/ovn/tls/ca.crt
