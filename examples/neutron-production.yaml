# Neutron with a managed database over TLS, notifications to Nova, autoscaling, a route, a network policy, a nightly
# comparison with OVN and JSON logs. In the namespace of ovn-production.yaml, it expects the MariaDB mariadb, the
# RabbitmqCluster rabbitmq and these Secrets:
#   neutron-db         username and password. The operator has the user made, and names it like the Neutron.
#   mariadb-ca         ca.crt
#   neutron-db-client  tls.crt and tls.key
#   neutron-keystone   password, of the Keystone user neutron
#   neutron-nova       password, of the Keystone user neutron-nova
#   nova-metadata      shared_secret, which is Nova's metadata_proxy_shared_secret
#   nova-metadata-ca   ca.crt
# It also needs the Gateway public in the namespace gateways, and a metrics server.
apiVersion: neutron.openstack.c5c3.io/v1alpha1
kind: Neutron
metadata:
  name: neutron
spec:
  openStackRelease: "2025.1"
  image:
    repository: registry.example/neutron
    tag: "2025.1"
  ovn:
    centralRef:
      name: ovn
  database:
    clusterRef:
      name: mariadb
    database: neutron
    secretRef:
      name: neutron-db
    tls:
      mode: verify-full
      caBundleSecretRef:
        name: mariadb-ca
      clientCertSecretRef:
        name: neutron-db-client
  cache:
    servers: ["memcached-0.memcached.openstack.svc:11211", "memcached-1.memcached.openstack.svc:11211"]
  messaging:
    clusterRef:
      name: rabbitmq
  keystoneEndpoint: http://keystone.openstack.svc:5000/v3
  keystonePublicEndpoint: https://keystone.example.org/v3
  region: RegionOne
  serviceUser:
    secretRef:
      name: neutron-keystone
  nova:
    region: RegionOne
    serviceUser:
      secretRef:
        name: neutron-nova
  apiServer:
    uwsgi:
      processes: 4
  # The autoscaler's target is a percentage of this request. Memory follows the number of processes.
  deployment:
    resources:
      requests: {cpu: "1"}
  autoscaling:
    minReplicas: 3
    maxReplicas: 8
    targetCPUUtilization: 80
  workers:
    deployment:
      replicas: 2
  gateway:
    hostname: neutron.example.org
    parentRef: {name: public, namespace: gateways, sectionName: https}
  # The namespaces of the gateway and of the operator are let in too.
  networkPolicy:
    ingress:
      - namespaceSelector:
          matchLabels:
            kubernetes.io/metadata.name: openstack
    # Nova's API, whose port only Keystone's catalog knows.
    additionalEgress:
      - ports: [{protocol: TCP, port: 8774}]
  # repair would also change the Northbound database to match Neutron's.
  ovnDBSync:
    schedule: "30 3 * * *"
    syncMode: log
  logging:
    format: json
    perLoggerLevels:
      ovsdbapp: WARNING
  extraConfig:
    quotas:
      quota_port: "1000"
---
apiVersion: neutron.openstack.c5c3.io/v1alpha1
kind: NeutronMetadataAgent
metadata:
  name: compute
spec:
  openStackRelease: "2025.1"
  image:
    repository: registry.example/neutron
    tag: "2025.1"
  chassisRef:
    name: compute
  novaMetadata:
    host: nova-metadata.example.org
    port: 443
    protocol: https
    sharedSecretRef:
      name: nova-metadata
    caBundleSecretRef:
      name: nova-metadata-ca
  logging:
    format: json
