#!/bin/bash
# The control plane. It has no kubelet, so it does not depend on the network under test.
# shellcheck source=lab/host/common.sh
. /lab/common.sh
pki=/lab/pki
etcd=http://127.0.0.1:2379

supervise etcd --data-dir /var/lib/etcd/data --unsafe-no-fsync \
  --listen-client-urls $etcd --advertise-client-urls $etcd \
  --experimental-watch-progress-notify-interval=5s

supervise kube-apiserver --etcd-servers $etcd --advertise-address "${ADDRESSES%%,*}" \
  --service-cluster-ip-range "$SERVICE_CIDRS" --allow-privileged \
  --authorization-mode Node,RBAC --enable-admission-plugins NodeRestriction \
  --client-ca-file $pki/ca.crt \
  --tls-cert-file $pki/apiserver.crt --tls-private-key-file $pki/apiserver.key \
  --kubelet-preferred-address-types InternalIP \
  --kubelet-client-certificate $pki/apiserver-kubelet-client.crt \
  --kubelet-client-key $pki/apiserver-kubelet-client.key \
  --service-account-issuer https://kubernetes.default.svc.cluster.local \
  --service-account-key-file $pki/sa.pub --service-account-signing-key-file $pki/sa.key

await_api
supervise kube-controller-manager --kubeconfig /lab/controller-manager.conf \
  --leader-elect=false --secure-port 0 --use-service-account-credentials \
  --kube-api-qps 200 --kube-api-burst 400 \
  --root-ca-file $pki/ca.crt --service-account-private-key-file $pki/sa.key
supervise kube-scheduler --kubeconfig /lab/scheduler.conf --leader-elect=false --secure-port 0
wait
