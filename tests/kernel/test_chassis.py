"""The OVN operator's chassis, on the Open vSwitch that the pod network uses."""

import pytest
from emulated import PATIENCE, Namespace
from flows import expect

from harness.central import CORE, Central
from harness.guests import Chassis
from lab import openstack, steps
from lab.cluster import kube, layout
from lab.cluster.capture import GENEVE

_MANIFEST = """
apiVersion: v1
kind: Namespace
metadata: {name: openstack}
---
apiVersion: ovn.openstack.c5c3.io/v1alpha1
kind: OVNCentral
metadata: {name: ovn, namespace: openstack}
spec:
  northbound: {replicas: 1}
  southbound: {replicas: 1}
  northd: {deployment: {replicas: 1}}
---
apiVersion: ovn.openstack.c5c3.io/v1alpha1
kind: OVNChassis
metadata: {name: compute, namespace: openstack}
spec:
  centralRef: {name: ovn}
  nodeSelector: {openstack.c5c3.io/chassis: "true"}
"""
_TUNNEL_NIC = 1


def provide_volumes(make, api, node):
    """A default StorageClass, with a volume for each database and one for the backups."""
    annotations = {"storageclass.kubernetes.io/is-default-class": "true"}
    classes, volumes = "/apis/storage.k8s.io/v1/storageclasses", "/api/v1/persistentvolumes"
    metadata = {"name": "local", "annotations": annotations}
    api.create(classes, {"metadata": metadata, "provisioner": "kubernetes.io/no-provisioner"})
    make.callback(api.delete, classes)
    make.callback(api.delete, volumes)
    on_node = {"key": "kubernetes.io/hostname", "operator": "In", "values": [node.name]}
    for _ in range(3):
        spec = {
            "storageClassName": "local",
            "capacity": {"storage": "100Gi"},
            "accessModes": ["ReadWriteOnce"],
            "local": {"path": node.run("mktemp", "--directory", "--tmpdir=/var/lib").strip()},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [on_node]}]}},
        }
        api.create(volumes, {"metadata": {"generateName": "local-"}, "spec": spec})


@pytest.fixture
def chassis(cluster, installation, places, make):
    api = cluster.api
    installation.change("ovnOperator.enabled=true")
    make.callback(installation.change)
    provide_volumes(make, api, places["node2"])
    for node in cluster.nodes:
        address = node.address(layout.IPV4, _TUNNEL_NIC)
        api.patch(node.path, {"metadata": {"annotations": {openstack.ENCAP_ANNOTATION: address}}})
        make.label(node.path, {openstack.CHASSIS_LABEL: "true"})

    def remove():
        for path in (openstack.CHASSIS, openstack.CENTRAL):
            api.delete(path)
        steps.wait_for("OVN's pods to go", lambda: not api.items(f"{CORE}/pods"), PATIENCE)

    kube.apply(_MANIFEST)
    make.callback(remove)
    for path in (openstack.CENTRAL, openstack.CHASSIS):
        openstack.wait_until_ready(api, path, PATIENCE)
    return Chassis(cluster)


def plug_guest(make, nb, chassis, pod):
    """A guest beside that pod, with the pod's own address."""
    node, name, address = pod.node, f"guest{pod.node.number}", pod.address(layout.IPV4)
    mac, tap = f"fa:16:3e:00:00:{node.number:02x}", f"tap-{name}"
    nb("lsp-add", "guests", name, "--", "lsp-set-addresses", name, f"{mac} {address}")
    guest = make.enter_context(Namespace(name, node, {layout.IPV4: address}))
    peer = ("peer", "name", "eth0", "address", mac, "mtu", "1400", "netns", name)
    node.run("ip", "link", "add", tap, "up", "type", "veth", *peer)
    guest.bring_up("eth0")
    guest.run_inside("ip", "route", "add", "default", "dev", "eth0")
    binding = ("set", "Interface", tap, f"external_ids:iface-id={name}")
    node.run("ovs-vsctl", "add-port", chassis.bridge, tap, "--", *binding)
    make.callback(node.run, "ovs-vsctl", "del-port", tap)
    return guest


def test_guests_on_two_chassis_exchange_packets_beside_the_pods(cluster, places, make, chassis):
    client, far, node = places["client"], places["far"], places["node1"]
    nb = Central(cluster).client("nb")
    nb("ls-add", "guests", "--", "acl-add", "guests", "to-lport", "1", "ip4", "allow-related")
    one, two = (plug_guest(make, nb, chassis, pod) for pod in (client, far))

    for guest, other in ((one, two), (two, one)):
        for target in other.targets():
            expect(guest, target, other, guest, node, (GENEVE,), nic=_TUNNEL_NIC)
    for target in far.targets():
        expect(client, target, far, client, node, (GENEVE,))
