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
# Before Open vSwitch starts a program, it closes every file descriptor up to this limit, which may be a billion.
[ "$(ulimit -Sn)" -le 65535 ] || ulimit -Sn 65535

die() {
  echo "$*" >&2
  exit 1
}

vsctl() { ovs-vsctl --timeout=60 --retry -vsyslog:off "$@"; }

# shellcheck source=src/operators/ovn/scripts/node-switch.sh
. "${0%/*}/node-switch.sh"
# shellcheck source=src/operators/ovn/scripts/node-controller.sh
. "${0%/*}/node-controller.sh"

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
  [ "${LEAVING:-false}" = false ] || die "$NODE_NAME is still listed as leaving"
  shared=${SHARED_SWITCH:-false}
}

case $1 in
  switch-is-ready) exec ovs-vsctl --timeout=3 wait-until Open_vSwitch . 'datapath_types!=[]' ;;
  stop-controller) stop_controller ;;
  controller-is-ready)
    [ ! -e "$unpublished" ] || die "the chassis has not named its bridge in the Southbound database yet"
    is_connected
    exit
    ;;
esac

read_entry
case $1 in
  host-prepare) prepare_host ;;
  apply-node) apply_node ;;
  ovsdb-server) run_database ;;
  ovs-vswitchd) run_switch ;;
  ovn-controller) run_controller ;;
  *) die "unknown verb $1" ;;
esac
