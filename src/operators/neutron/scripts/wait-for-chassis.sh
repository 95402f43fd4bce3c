#!/bin/sh
# Returns once the Southbound database knows this node's chassis, whose row the agent writes to.
if [ -z "${OVN_SB_CONNECTION:-}" ]; then
  echo "OVN_SB_CONNECTION is empty" >&2
  exit 1
fi
set -f
uuid='[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}'
client() { ovsdb-client -vconsole:off -vsyslog:off --timeout=5 --no-leader-only "$@" 2>/dev/null; }

echo "waiting for this node's chassis to register"
while true; do
  settings=$(client --data=bare dump unix:/run/openvswitch/db.sock Open_vSwitch Open_vSwitch external_ids)
  # Where the pod network shares the switch, the plain system-id is its own.
  id=$(echo "$settings" | { grep -oE "ovn-bridge-$uuid=br-guest" || echo "$settings" | grep -oE "system-id=\"?$uuid"; } | grep -oE "$uuid")
  query='["OVN_Southbound", {"op": "select", "table": "Chassis_Private", "columns": ["name"], "where": [["name", "==", "'$id'"]]}]'
  for member in ${id:+$(echo "$OVN_SB_CONNECTION" | tr , ' ')}; do
    if client -p /etc/ovn/tls/tls.key -c /etc/ovn/tls/tls.crt -C /etc/ovn/tls/ca.crt query "$member" "$query" | grep -qF '"rows":[{'; then
      echo "the chassis is $id"
      exit
    fi
  done
  sleep 2
done
