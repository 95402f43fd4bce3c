apiVersion: v2
name: ovenbird
description: A pod network for Kubernetes on OVN, and operators for OVN and Neutron
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
