"""`ovenbird clean-host` with the kernel's datapath. Nothing works after it."""

import pytest

from harness.checks import eventually
from harness.host_state import network_of


@pytest.fixture
def mode(cluster):
    return cluster.nodes[0].mode or "shared"


def test_both_kinds_of_host_get_their_network_back(cluster, places):
    for node, owner in zip(cluster.nodes, ("chart", "host"), strict=True):
        node.stop_agent()
        node.stop_daemon("ovn-controller ")
        if owner == "chart":
            node.stop_daemon("ovenbird-daemon switch")
        node.run("ovenbird", "clean-host", f"--switch={owner}")

        network = network_of(node)
        assert set(network["links"]) == {"lo", "eth0", "eth1"}
        assert network["links"]["eth0"] == node.addresses
        assert not network["our table"] and not network["files"]
        for family in cluster.families:
            target = cluster.outside.world(family)[0]
            assert eventually(lambda _, n=node, t=target: n.ask(t)).source == node.address(family)
