#!/bin/bash
# A control plane as `kubeadm init` makes it, without kube-proxy. This host has no kubelet, so the commands of the
# static pods run as plain processes.
# shellcheck source=lab/cluster/host/common.sh
. /lab/common.sh
etcd=http://127.0.0.1:2379
settings=/root/kubeadm.yaml

mkdir -p /etc/kubernetes
cat >$settings <<END
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: "${ADDRESSES%%,*}"}
nodeRegistration: {name: $HOSTNAME, criSocket: "unix:///run/containerd/containerd.sock"}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: $(kubeadm version -o short)
encryptionAlgorithm: ECDSA-P256
etcd: {external: {endpoints: ["$etcd"]}}
networking: {podSubnet: "$POD_CIDRS", serviceSubnet: "$SERVICE_CIDRS"}
proxy: {disabled: true}
END

phase() {
  kubeadm init phase "$@" --config $settings
}

run_static_pod() {
  local words
  mapfile -t words < <(kubectl label --local --filename "/etc/kubernetes/manifests/$1.yaml" read=true \
    --output 'jsonpath={range .spec.containers[0].command[*]}{@}{"\n"}{end}')
  supervise "${words[@]}"
}

supervise etcd --data-dir /var/lib/etcd/data --unsafe-no-fsync \
  --listen-client-urls $etcd --advertise-client-urls $etcd \
  --experimental-watch-progress-notify-interval=5s
cp -r /lab/pki /etc/kubernetes/ # those that the lab's own clients trust
phase kubeconfig all
phase control-plane all
run_static_pod kube-apiserver
await_api
run_static_pod kube-controller-manager
run_static_pod kube-scheduler
phase upload-config all
phase bootstrap-token --skip-token-print
: >/run/kubeadm-done
wait
