# helm install ovenbird charts/ovenbird -n ovenbird --create-namespace -f examples/values/dual-stack.yaml
image:
  repository: registry.example/ovenbird
apiServer: https://192.0.2.1:6443
clusterSubnets: [10.244.0.0/16/24, "fd00:10:244::/48/64"]
serviceCIDRs: [10.96.0.0/16, "fd00:10:96::/112"]
gateway:
  mode: local
  interface: bond0
clusterManager:
  replicas: 2
