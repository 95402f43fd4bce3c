# OVN's databases, with certificates from the operator, and a chassis on each labelled node. It needs the chart's
# ovnOperator.enabled, a default StorageClass, and a namespace that allows privileged pods.
#   kubectl label node ovn-worker ovn-worker2 openstack.c5c3.io/chassis=true
apiVersion: ovn.openstack.c5c3.io/v1alpha1
kind: OVNCentral
metadata:
  name: ovn
spec: {}
---
apiVersion: ovn.openstack.c5c3.io/v1alpha1
kind: OVNChassis
metadata:
  name: compute
spec:
  centralRef:
    name: ovn
  nodeSelector:
    openstack.c5c3.io/chassis: "true"
