apiVersion: v1
kind: Namespace
metadata: {name: openstack}
---
apiVersion: ovn.openstack.c5c3.io/v1alpha1
kind: OVNCentral
metadata: {name: ovn, namespace: openstack}
spec:
  northd: {deployment: {replicas: 1}}
---
apiVersion: ovn.openstack.c5c3.io/v1alpha1
kind: OVNChassis
metadata: {name: compute, namespace: openstack}
spec:
  centralRef: {name: ovn}
  nodeSelector: {openstack.c5c3.io/chassis: "true"}
  gateway:
    nodeSelector: {openstack.c5c3.io/gateway: "true"}
