#!/bin/bash
# The control plane. It has no kubelet, so it does not depend on the network under test.
# shellcheck source=lab/cluster/host/api.sh
. /lab/api.sh

await_api
supervise kube-controller-manager --kubeconfig /lab/controller-manager.conf \
  --leader-elect=false --secure-port 0 --use-service-account-credentials \
  --kube-api-qps 200 --kube-api-burst 400 \
  --root-ca-file $pki/ca.crt --service-account-private-key-file $pki/sa.key
supervise kube-scheduler --kubeconfig /lab/scheduler.conf --leader-elect=false --secure-port 0
wait
