apiVersion: v2
name: ovenbird
description: A pod network for Kubernetes on OVN, and operators for OVN and Neutron
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0"
