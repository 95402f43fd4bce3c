#!/bin/bash
# The API server and its etcd. With no controllers beside them, Nodes stay as they were written.
# shellcheck source=lab/cluster/host/common.sh
. /lab/common.sh
pki=/lab/pki
etcd=http://127.0.0.1:2379

supervise etcd --data-dir /var/lib/etcd/data --unsafe-no-fsync \
  --listen-client-urls $etcd --advertise-client-urls $etcd \
  --experimental-watch-progress-notify-interval=5s

supervise kube-apiserver --etcd-servers $etcd --advertise-address "${ADDRESSES%%,*}" \
  --service-cluster-ip-range "$SERVICE_CIDRS" --allow-privileged --enable-aggregator-routing \
  --authorization-mode Node,RBAC --enable-admission-plugins NodeRestriction \
  --client-ca-file $pki/ca.crt \
  --tls-cert-file $pki/apiserver.crt --tls-private-key-file $pki/apiserver.key \
  --kubelet-preferred-address-types InternalIP \
  --kubelet-client-certificate $pki/apiserver-kubelet-client.crt \
  --kubelet-client-key $pki/apiserver-kubelet-client.key \
  --service-account-issuer https://kubernetes.default.svc.cluster.local \
  --service-account-key-file $pki/sa.pub --service-account-signing-key-file $pki/sa.key

[ "$0" != "${BASH_SOURCE[0]}" ] || wait
