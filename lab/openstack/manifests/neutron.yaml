apiVersion: neutron.openstack.c5c3.io/v1alpha1
kind: Neutron
metadata: {name: neutron, namespace: openstack}
spec:
  openStackRelease: "2025.1"
  image: {repository: localhost/neutron, tag: "2025.1", pullPolicy: Never}
  ovn: {centralRef: {name: ovn}}
  keystoneEndpoint: http://keystone.openstack.svc:5000/v3
  serviceUser: {secretRef: {name: neutron-user}}
  database:
    host: mariadb.openstack.svc
    database: neutron
    secretRef: {name: neutron-database}
    tls: {mode: verify-full, caBundleSecretRef: {name: mariadb-tls}, clientCertSecretRef: {name: mariadb-tls}}
  cache: {servers: ["memcached:11211"]}
  messaging: {secretRef: {name: neutron-bus}}
  deployment: {replicas: 1}
  apiServer: {uwsgi: {processes: 1, threads: 2, httpKeepAliveTimeout: 120}}
  workers: {deployment: {replicas: 1}}
  ovnDBSync: {schedule: "0 3 1 1 *", syncMode: repair}
  logging: {format: json}
  networkPolicy:
    ingress: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: openstack}}}]
---
apiVersion: neutron.openstack.c5c3.io/v1alpha1
kind: NeutronMetadataAgent
metadata: {name: compute, namespace: openstack}
spec:
  openStackRelease: "2025.1"
  image: {repository: localhost/neutron, tag: "2025.1", pullPolicy: Never}
  chassisRef: {name: compute}
  # The lab has no Nova. A test may listen there in its place.
  novaMetadata: {host: "$outside", sharedSecretRef: {name: nova-metadata}}
  metadataWorkers: 0
  resources: {requests: {cpu: 50m, memory: 256Mi}}
