# shellcheck shell=bash disable=SC2154
# The part of node.sh for the pod NAME-ovs.

prepare_host() {
  ! $shared || return 0
  if ovs-vsctl --timeout=2 --no-wait show >/dev/null 2>&1; then
    die "another Open vSwitch runs on $NODE_NAME; stop it or, if it is the pod network's, annotate the node with ovenbird.io/chassis-switch=shared"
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

# In user space, Open vSwitch sends and receives tunnel packets only through a bridge of its own. The bridge's alias
# says whose address it has, since the database may be gone when that is given back.
readonly tunnel_alias='ovenbird tunnel address of '

bridge_tunnel_address() {
  local nic address mac
  read -r _ nic _ address _ < <(ip -oneline address show to "$ENCAP_IP") ||
    die "no interface of $NODE_NAME has the address $ENCAP_IP"
  if [ "$nic" = br-tunnel ]; then
    ip link set br-tunnel alias "$tunnel_alias$(vsctl list-ports br-tunnel | head -1)"
    return
  fi
  if ip -oneline address show dev "$nic" to "$NODE_IP" | grep -q .; then
    die "in user space the tunnels need a NIC of their own, but $ENCAP_IP is on $nic with the node's address"
  fi
  [ "$(tunnel_nic || echo "$nic")" = "$nic" ] || release_tunnel_address
  # The same at every boot, since peers keep it for as long as they send.
  mac=02$(sha1sum <<<"$SYSTEM_ID" | cut -c1-10 | sed 's/../:&/g')
  vsctl --may-exist add-br br-tunnel -- --may-exist add-port br-tunnel "$nic" \
    -- set Bridge br-tunnel datapath_type=netdev "other_config:hwaddr=\"$mac\""
  # If the database had the bridge already, ovs-vsctl has not waited for an ovs-vswitchd that is still starting.
  for _ in {1..300}; do
    ! ip link show br-tunnel >/dev/null 2>&1 || break
    sleep 0.1
  done
  ip link set br-tunnel alias "$tunnel_alias$nic" up
  ip link set "$nic" arp off # The kernel sees the NIC's frames too.
  # The node's two pods may do this at the same moment.
  ip address replace "$address" dev br-tunnel
  ip address delete "$address" dev "$nic" || true
}

tunnel_nic() {
  [[ $(ip -oneline link show br-tunnel 2>/dev/null) =~ alias\ $tunnel_alias([^ ]+) ]] && echo "${BASH_REMATCH[1]}"
}

release_tunnel_address() {
  local nic address
  nic=$(tunnel_nic) || return 0
  while read -r _ _ _ address _; do
    ip address replace "$address" dev "$nic"
  done < <(ip -oneline address show dev br-tunnel scope global)
  ip link set "$nic" arp on
  ip address flush dev br-tunnel scope global
  ovs-vsctl --timeout=3 -vsyslog:off --if-exists del-br br-tunnel 2>/dev/null || true
  ip link delete br-tunnel 2>/dev/null || true
  echo "$nic has its address back"
}

# Nova looks at the database as the service user, before it starts. A new ovsdb-server makes a new socket.
keep_socket_open() {
  local socket=$OVS_RUNDIR/db.sock
  echo "the pod network's Open vSwitch serves this node"
  while true; do
    if [[ $(stat -c %u:%g:%A "$socket" 2>/dev/null) =~ ^0:(0:|$service_user:s...r-) ]]; then
      { chgrp "$service_user" "$socket" && chmod g+w "$socket"; } || true
    fi
    sleep 2 &
    wait $!
  done
}

leave_switch() {
  local socket=$OVS_RUNDIR/db.sock
  [ "$DATAPATH" = system ] || release_tunnel_address || true
  if $shared && [ -O "$socket" ] && [ -G "$socket" ]; then chmod g-w "$socket"; fi
  # On SIGTERM ovs-vswitchd leaves the datapath as it is.
  [ -z "${vswitchd:-}" ] || { kill "$vswitchd" 2>/dev/null && wait "$vswitchd"; } || true
}

run_database() {
  ! $shared || exec sleep infinity
  exec ovsdb-server "${logging[@]}" "--remote=punix:$OVS_RUNDIR/db.sock" --pidfile --overwrite-pidfile "$database"
}

run_switch() {
  trap 'exit 0' TERM INT
  trap leave_switch EXIT
  if ! $shared; then
    vsctl --no-wait init -- set Open_vSwitch . "other_config:n-revalidator-threads=$OVS_REVALIDATOR_THREADS"
    ovs-vswitchd "${logging[@]}" --pidfile --overwrite-pidfile "unix:$OVS_RUNDIR/db.sock" &
    vswitchd=$!
  fi
  [ "$DATAPATH" = system ] || bridge_tunnel_address
  if $shared; then keep_socket_open; else wait "$vswitchd"; fi
}
