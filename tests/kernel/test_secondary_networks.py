"""Each topology of secondary networks on the kernel's datapath."""

import pytest
from emulated import EmulatedPod
from flows import expect, expect_silence

from harness import networks
from harness.cluster import NAMESPACE
from harness.networks import Interface
from harness.places import OTHER_PORT
from harness.tracing import answer_of
from lab import steps


@pytest.fixture
def spare_nic(installation, places):
    installation.change("networks.physical.office=eth3")
    yield
    installation.change()


def test_each_topology_carries_packets_and_takes_a_policy(cluster, spare_nic, make):
    office = {"physicalNetworkName": "office", "subnets": ["10.92.0.0/24", "fd00:92::/64"]}
    office["vlan"] = {"mode": "Access", "access": {"id": 200}}
    for item in (
        networks.udn("flat", "Layer2", subnets=["10.90.0.0/24", "fd00:90::/64"]),
        networks.definition("routed", "layer3", subnets="10.91.0.0/16/24,fd00:91::/48"),
        networks.cudn("office", "Localnet", NAMESPACE, **office),
    ):
        networks.create(cluster.api, make, item)
    asking = networks.asking("flat", "routed", "office")
    client, server = (
        EmulatedPod(cluster.api, make.pending_pod("pod", node, annotations=asking).get(), node)
        for node in cluster.nodes
    )
    client.wait_until_running()
    server.wait_until_running().serve()
    make.callback(server.close)
    for name in "net1", "net2", "net3":
        for target in Interface(server, name).targets():
            expect(client, target, server, Interface(client, name), client.node)

    spec = {"podSelector": {}, "ingress": [{"ports": [{"port": OTHER_PORT}]}]}
    networks.create(cluster.api, make, networks.multi_policy("closed", "flat,routed,office", spec))
    ends = "-n", NAMESPACE, "--network=flat", f"pod/{client.name}", f"pod/{server.name}:80"
    steps.wait_for("the policy", lambda: answer_of("trace", *ends)["verdict"] == "dropped")
    for own in (Interface(server, name) for name in ("net1", "net2", "net3")):
        expect_silence(client, own.targets(), control=own.targets(OTHER_PORT)[0])
