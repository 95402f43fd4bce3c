apiVersion: v2
name: ovenbird-target
description: The account and the roles with which Ovenbird's operators work on a target cluster
type: application
version: 0.2.0
kubeVersion: ">=1.30.0-0"
