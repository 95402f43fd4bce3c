# helm install ovenbird charts/ovenbird -n ovenbird --create-namespace -f examples/values/dual-stack.yaml
image:
  repository: registry.example/ovenbird
# On a cluster that kubeadm made with pod ranges of both families, the chart finds these two by itself.
apiServer: https://192.0.2.1:6443
clusterSubnets: [10.244.0.0/16/24, "fd00:10:244::/48/64"]
# Needed only before Kubernetes 1.33, and without kubeadm.
serviceCIDRs: [10.96.0.0/16, "fd00:10:96::/112"]
gateway:
  # Needed only if the uplink is not the NIC with the default route.
  interface: bond0
