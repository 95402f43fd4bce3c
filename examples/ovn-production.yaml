# OVN with certificates from cert-manager, relays, backups in S3, gateways and provider networks. Besides what
# ovn.yaml needs, it expects the ClusterIssuer ovn-ca, the StorageClass fast, the bucket, and its credentials:
#   kubectl create secret generic ovn-backup-s3 --from-file=access-key-id --from-file=secret-access-key
apiVersion: ovn.openstack.c5c3.io/v1alpha1
kind: OVNCentral
metadata:
  name: ovn
spec:
  tls:
    issuerRef:
      name: ovn-ca
  # replicas, storage and electionTimerMs cannot be changed later.
  northbound:
    storage: {size: 5Gi, storageClassName: fast}
    electionTimerMs: 5000
  southbound:
    storage: {size: 10Gi, storageClassName: fast}
    electionTimerMs: 5000
    resources:
      requests: {cpu: 500m, memory: 1Gi}
  northd:
    threads: 2
    deployment:
      replicas: 2
      resources:
        requests: {cpu: "1", memory: 1Gi}
        limits: {memory: 1Gi}
  relay:
    replicas: 2
  backup:
    schedule: "0 */6 * * *"
    # For the volume. Give the bucket a lifecycle rule of its own.
    retentionDays: 7
    storage: {size: 10Gi}
    s3:
      endpoint: https://s3.example.org
      bucket: backups
      prefix: ovn
      credentialsSecretRef:
        name: ovn-backup-s3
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
  # A gateway has both labels.
  gateway:
    nodeSelector:
      openstack.c5c3.io/gateway: "true"
  # The bridges are created. Adding a NIC to each is up to you.
  bridgeMappings:
    - {physicalNetwork: public, bridge: br-public}
    - {physicalNetwork: storage, bridge: br-storage}
  updateStrategy:
    maxUnavailable: 10%
