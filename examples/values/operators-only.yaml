# The OVN and Neutron operators alone, for a cluster that has another pod network:
#   helm install ovenbird charts/ovenbird -n ovenbird --create-namespace -f examples/values/operators-only.yaml
image:
  repository: registry.example/ovenbird
podNetwork:
  enabled: false
ovnOperator:
  enabled: true
neutronOperator:
  enabled: true
