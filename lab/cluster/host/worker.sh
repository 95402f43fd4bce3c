#!/bin/bash
# A Kubernetes node.
# shellcheck source=lab/cluster/host/common.sh
. /lab/common.sh

# shellcheck source=lab/cluster/host/managed.sh
[ -z "$MANAGED" ] || . /lab/managed.sh

supervise containerd --config /lab/containerd.toml
await_api
supervise kubelet --config /lab/kubelet.json --kubeconfig "/lab/$HOSTNAME.conf" \
  --node-ip "$ADDRESSES"
if [ "$CNI" = reference ]; then
  # The size of the connection table is a machine-wide setting, so kube-proxy must leave it.
  supervise kube-proxy --kubeconfig /lab/kube-proxy.conf --proxy-mode nftables \
    --cluster-cidr "$POD_CIDRS" --nodeport-addresses 0.0.0.0/0,::/0 \
    --conntrack-max-per-core 0 --oom-score-adj 0 --iptables-min-sync-period 100ms
fi
wait
