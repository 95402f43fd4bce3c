# shellcheck shell=bash disable=SC2154
# The part of node.sh for the pod NAME-ovn-controller, and for the Jobs that change its settings.

readonly tls=(--private-key=/etc/ovn/tls/tls.key --certificate=/etc/ovn/tls/tls.crt --ca-cert=/etc/ovn/tls/ca.crt)

apply_node() {
  local suffix='' changes=() key mapping taken=''
  vsctl --no-wait init
  ! $shared || suffix=-$SYSTEM_ID
  # An empty value keeps a chassis on a shared switch from inheriting the pod network's.
  want() {
    if [ -n "$2" ] || $shared; then
      changes+=(-- set Open_vSwitch . "external_ids:$1$suffix=\"$2\"")
    else
      changes+=(-- remove Open_vSwitch . external_ids "$1")
    fi
  }
  if [ -n "${ENCAP_IP:-}" ]; then
    [ -n "$(ip -oneline address show to "$ENCAP_IP")" ] || die "no interface of $NODE_NAME has the address $ENCAP_IP"
  fi
  if $shared; then
    vsctl --no-wait wait-until Open_vSwitch . 'external_ids:ovn-encap-ip!=""'
    if [ "$(vsctl get Open_vSwitch . external_ids:ovn-encap-ip | tr -d '"')" = "$ENCAP_IP" ]; then
      die "$ENCAP_IP is the pod network's end of its tunnels; annotate $NODE_NAME with another address"
    fi
    taken=$(vsctl --if-exists get Open_vSwitch . external_ids:ovn-bridge-mappings | tr -d '"')
    # The metadata agent finds its chassis by this key, so that of an earlier one has to go.
    for key in $(vsctl get Open_vSwitch . external_ids | grep -oE 'ovn-bridge-[0-9a-f-]{36}=br-guest' || true); do
      changes+=(-- remove Open_vSwitch . external_ids "${key%=*}")
    done
    want ovn-bridge br-guest
    want ct-zone-range 30000-59999
    want ovn-is-interconn false
    want ovn-monitor-all false
  else
    want system-id "$SYSTEM_ID"
  fi
  want hostname "$NODE_NAME"
  want ovn-encap-type "$ENCAP_TYPE"
  want ovn-encap-ip "${ENCAP_IP:-$NODE_IP}"
  want ovn-remote "$OVN_REMOTE"
  want ovn-remote-probe-interval "$OVN_REMOTE_PROBE_INTERVAL_MS"
  want ovn-bridge-mappings "$BRIDGE_MAPPINGS"
  want ovn-cms-options "$([ "$GATEWAY" = false ] || echo enable-chassis-as-gw)"
  for mapping in ${BRIDGE_MAPPINGS//,/ }; do
    [[ $taken, != *:"${mapping#*:}",* ]] || die "the bridge ${mapping#*:} is the pod network's; map another"
    changes+=(-- --may-exist add-br "${mapping#*:}" -- set Bridge "${mapping#*:}" "datapath_type=$DATAPATH")
  done
  if [ "$DATAPATH" = netdev ]; then
    want ovn-bridge-datapath-type netdev
    bridge_tunnel_address
  fi
  vsctl "${changes[@]}"
  echo "$NODE_NAME is the chassis $SYSTEM_ID"
}

# ovn-controller gives the groups new IDs when it starts. Until they are revalidated, the datapath's flows for a dp_hash
# group would send connections to another load balancer's backends. Those for a hash group do not.
use_hash_groups() {
  local ofctl=(ovs-ofctl -O OpenFlow15 --timeout=10) groups
  groups=$("${ofctl[@]}" dump-groups "$1" 2>/dev/null |
    sed -En 's/type=select,(selection_method=dp_hash,)?bucket/type=select,selection_method=hash,bucket/p') &&
    [ -n "$groups" ] && "${ofctl[@]}" --bundle mod-group "$1" - <<<"$groups" || return 0
  # Two rounds, since the first may have begun before the change.
  for _ in 1 2; do
    ovs-appctl --timeout=5 "--target=$OVS_RUNDIR/ovs-vswitchd.$(cat "$OVS_RUNDIR/ovs-vswitchd.pid").ctl" \
      revalidator/wait || break
  done
}

# The pod network's agent reads the Southbound database to explain this chassis's flows in `ovenbird trace`.
readonly lent=/run/ovenbird/chassis
lend_access() {
  install --mode=600 /etc/ovn/tls/{tls.key,tls.crt,ca.crt} "$lent" && printf %s "$1" >"$lent/remote"
}

stop_controller() {
  rm -f "$lent"/*
  exec ovn-appctl -t ovn-controller exit --restart
}

is_connected() { [ "$(ovn-appctl --timeout=3 -t ovn-controller connection-status)" = connected ]; }

# Neutron tells Nova to plug a guest into the bridge that this key names, or else into br-int, whatever Nova's own
# setting is. The metadata agent sets the key only when it starts, and a Chassis_Private row may be made anew any time.
readonly client=(ovsdb-client -vconsole:off -vsyslog:off --no-leader-only "${tls[@]}") unpublished=/tmp/bridge-unpublished

# It fails on a server that lags behind, and does not have the row yet.
publish_bridge() {
  local remote=$1 change='["OVN_Southbound", {"op": "mutate", "table": "Chassis_Private",
    "where": [["_uuid", "==", ["uuid", "'$2'"]]],
    "mutations": [["external_ids", "insert", ["map", [["neutron:ovn-bridge", "br-guest"]]]]]}]'
  [[ $("${client[@]}" --timeout=10 transact "$remote" "$change" 2>&1) == *'"count":1'* ]]
}

keep_bridge_published() {
  local remote rows monitor row action
  while sleep 1; do
    is_connected 2>/dev/null || touch "$unpublished"
    remote=$(vsctl get Open_vSwitch . "external_ids:ovn-remote-$SYSTEM_ID" | tr -d '"') || continue
    lend_access "$remote" || true
    # The client sends no probes, so its server may have vanished. It ends now and then, and when ovn-controller is cut off.
    exec {rows}< <(exec "${client[@]}" --timeout=300 --format=csv monitor-cond "$remote" OVN_Southbound \
      '[["name", "==", "'"$SYSTEM_ID"'"]]' Chassis_Private name 2>/dev/null)
    monitor=$!
    while IFS=, read -r -t 5 -u "$rows" row action _ || { [ $? -gt 128 ] && is_connected 2>/dev/null; }; do
      [[ $action =~ initial|insert ]] || continue
      publish_bridge "$remote" "$row" || break
      rm -f "$unpublished"
    done
    kill "$monitor" 2>/dev/null || true
    exec {rows}<&-
  done
}

run_controller() {
  local name=() bridge=br-int
  if $shared; then
    name=(-n "$SYSTEM_ID") bridge=br-guest
    touch "$unpublished"
    keep_bridge_published &
  fi
  use_hash_groups "$bridge"
  exec ovn-controller "${logging[@]}" "${name[@]}" --pidfile --overwrite-pidfile "${tls[@]}" "unix:$OVS_RUNDIR/db.sock"
}
