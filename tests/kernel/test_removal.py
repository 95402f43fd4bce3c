"""The documented uninstall, with the chart's Open vSwitch and with the hosts' own."""

from installation import BRIDGED, PLAIN, STACKED, in_setups

from harness.checks import eventually
from harness.host_state import network_of
from lab.vms import uplinks


@in_setups(PLAIN[-1], BRIDGED[-1], STACKED[-1])
def test_the_hosts_get_their_network_back(cluster, installation, places, setup):
    installation.uninstall()

    for node, kind, before in zip(
        cluster.nodes, setup.uplinks, installation.untouched, strict=True
    ):
        network = network_of(node)
        assert network == before
        assert network["links"][uplinks.INTERFACES[kind]] == list(map(node.address, node.families))
        assert not network["our table"] and not network["files"]
        for family in cluster.families:
            target = cluster.outside.world(family)[0]
            assert eventually(lambda _, n=node, t=target: n.ask(t)).source == node.address(family)
