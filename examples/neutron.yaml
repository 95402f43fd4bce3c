# Neutron on the OVN of ovn.yaml, in the same namespace, with a metadata agent on each chassis. It needs the chart's
# neutronOperator.enabled, memcached, Keystone with the user neutron, a database that exists, and these Secrets:
#   neutron-db        username and password, of a user with all privileges on the database
#   neutron-keystone  password, of the Keystone user
#   neutron-bus       transport_url, such as rabbit://neutron:PASSWORD@rabbitmq:5672/. Nothing connects to it.
#   nova-metadata     shared_secret, which is Nova's metadata_proxy_shared_secret
# For example:
#   kubectl create secret generic neutron-db --from-literal=username=neutron --from-file=password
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
    host: mariadb.openstack.svc
    database: neutron
    secretRef:
      name: neutron-db
  cache:
    servers: ["memcached.openstack.svc:11211"]
  messaging:
    secretRef:
      name: neutron-bus
  keystoneEndpoint: http://keystone.openstack.svc:5000/v3
  serviceUser:
    secretRef:
      name: neutron-keystone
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
    sharedSecretRef:
      name: nova-metadata
