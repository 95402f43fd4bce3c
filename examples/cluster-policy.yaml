# Keeps tenants' namespaces apart. Each has the label tenant, and can open itself with a NetworkPolicy.
apiVersion: policy.networking.k8s.io/v1alpha2
kind: ClusterNetworkPolicy
metadata: {name: tenants-always}
spec:
  tier: Admin
  priority: 100
  subject:
    namespaces: {matchExpressions: [{key: tenant, operator: Exists}]}
  ingress:
    - name: monitoring
      action: Accept
      from: [{namespaces: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
      protocols: [{destinationNamedPort: metrics}]
  egress:
    - name: dns
      action: Accept
      to:
        - pods:
            namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}
            podSelector: {matchLabels: {k8s-app: kube-dns}}
      protocols: [{udp: {destinationPort: {number: 53}}}, {tcp: {destinationPort: {number: 53}}}]
    - name: no-ssh-to-nodes
      action: Deny
      to: [{nodes: {}}]
      protocols: [{tcp: {destinationPort: {number: 22}}}]
---
apiVersion: policy.networking.k8s.io/v1alpha2
kind: ClusterNetworkPolicy
metadata: {name: tenants-by-default}
spec:
  tier: Baseline
  priority: 100
  subject:
    namespaces: {matchExpressions: [{key: tenant, operator: Exists}]}
  ingress:
    - action: Deny
      from: [{namespaces: {}}]
