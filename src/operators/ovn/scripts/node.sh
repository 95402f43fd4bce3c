#!/bin/bash
# Everything that runs on a chassis's node:  node.sh VERB
#
# With SHARED_SWITCH, Open vSwitch belongs to the pod network. The chassis then starts none, has a bridge and
# connection-tracking zones of its own, and writes only keys that end in its system id.
set -euo pipefail

export OVS_RUNDIR=/run/openvswitch OVN_RUNDIR=/run/ovn
readonly logging=(-vconsole:info -vsyslog:off -vfile:off) database=$OVS_RUNDIR/conf.db service_user=42424
# Root and the service user share a group, and so each other's sockets.
umask 007

die() {
  echo "$*" >&2
  exit 1
}

vsctl() { ovs-vsctl --timeout=60 --retry -vsyslog:off "$@"; }

# A Job brings its entry in the environment. Failing makes the kubelet fetch the ConfigMap again.
read_entry() {
  local entry=/etc/ovn-chassis/nodes/$NODE_NAME name value
  if [ -z "${SYSTEM_ID:-}" ]; then
    for _ in 1 2 3 4 5; do [ -e "$entry" ] || sleep 1; done
    [ -e "$entry" ] || die "$NODE_NAME has no entry yet; the OVNChassis's condition NodesReady says why"
    while IFS='=' read -r name value; do
      case $name in
        SYSTEM_ID | GATEWAY | BRIDGE_MAPPINGS | ENCAP_TYPE | ENCAP_IP | SHARED_SWITCH | LEAVING) printf -v "$name" %s "$value" ;;
      esac
    done <"$entry"
  fi
  [ "$LEAVING" = false ] || die "$NODE_NAME is still listed as leaving"
  shared=${SHARED_SWITCH:-false}
}

stand_by_if_shared() {
  $shared || return 0
  echo "the pod network's Open vSwitch serves this node"
  exec sleep infinity
}

prepare_host() {
  ! $shared || return 0
  if ovs-vsctl --timeout=2 --no-wait show >/dev/null 2>&1; then
    die "another Open vSwitch runs on $NODE_NAME; stop it or, if it is Ovenbird's, set ovnOperator.sharedSwitch"
  fi
  if [ "$DATAPATH" = system ]; then
    local module schema
    for module in openvswitch geneve; do
      [ -d "/sys/module/$module" ] || modprobe "$module" || die "this kernel has no $module module"
    done
  fi
  schema=/usr/share/openvswitch/vswitch.ovsschema
  if [ ! -s "$database" ]; then
    rm -f "$database"
    ovsdb-tool create "$database" "$schema"
  elif [ "$(ovsdb-tool needs-conversion "$database" "$schema")" = yes ]; then
    ovsdb-tool convert "$database" "$schema"
  fi
  chown -R "$service_user:$service_user" "$OVS_RUNDIR" "$OVN_RUNDIR"
  chmod 775 "$OVS_RUNDIR" "$OVN_RUNDIR"
}

# In user space, Open vSwitch sends and receives tunnel packets only through a bridge of its own.
bridge_tunnel_address() {
  local nic address mac
  read -r _ nic _ address _ < <(ip -oneline address show to "$ENCAP_IP")
  [ "$nic" != br-tunnel ] || return 0
  if ip -oneline address show dev "$nic" to "$NODE_IP" | grep -q .; then
    die "in user space the tunnels need a NIC of their own, but $ENCAP_IP is on $nic with the node's address"
  fi
  # The same at every boot, since peers keep it for as long as they send.
  mac=02$(sha1sum <<<"$SYSTEM_ID" | cut -c1-10 | sed 's/../:&/g')
  vsctl --may-exist add-br br-tunnel -- --may-exist add-port br-tunnel "$nic" \
    -- set Bridge br-tunnel datapath_type=netdev "other_config:hwaddr=\"$mac\""
  ip link set "$nic" arp off # The kernel sees the NIC's frames too.
  ip link set br-tunnel up
  ip address replace "$address" dev br-tunnel
  ip address delete "$address" dev "$nic"
}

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

case $1 in
  switch-is-ready) exec ovs-vsctl --timeout=3 wait-until Open_vSwitch . 'datapath_types!=[]' ;;
  controller-is-ready)
    [ "$(ovn-appctl --timeout=3 -t ovn-controller connection-status)" = connected ]
    exit
    ;;
esac

read_entry
case $1 in
  host-prepare) prepare_host ;;
  apply-node) apply_node ;;
  ovsdb-server)
    stand_by_if_shared
    exec ovsdb-server "${logging[@]}" "--remote=punix:$OVS_RUNDIR/db.sock" --pidfile --overwrite-pidfile "$database"
    ;;
  ovs-vswitchd)
    stand_by_if_shared
    vsctl --no-wait init -- set Open_vSwitch . "other_config:n-revalidator-threads=$OVS_REVALIDATOR_THREADS"
    # On SIGTERM it leaves the datapath as it is.
    exec ovs-vswitchd "${logging[@]}" --pidfile --overwrite-pidfile "unix:$OVS_RUNDIR/db.sock"
    ;;
  ovn-controller)
    name=()
    ! $shared || name=(-n "$SYSTEM_ID")
    exec ovn-controller "${logging[@]}" "${name[@]}" --pidfile --overwrite-pidfile --private-key=/etc/ovn/tls/tls.key \
      --certificate=/etc/ovn/tls/tls.crt --ca-cert=/etc/ovn/tls/ca.crt "unix:$OVS_RUNDIR/db.sock"
    ;;
  *) die "unknown verb $1" ;;
esac
