"""A host's own Open vSwitch keeps its database, with Ovenbird's rows in it, across a boot."""

from flows import expect
from installation import BRIDGED, STACKED, in_setups


@in_setups(BRIDGED[-1], STACKED[-1])
def test_the_nodes_come_back(installation, places):
    pods, outside = installation.reboot(), places["outside"]
    for pod, other in ((pods["near"], pods["far"]), (pods["far"], pods["near"])):
        for target in other.targets():
            expect(pod, target, other, pod, pod.node)
        for target in (each for family in pod.families for each in outside.world(family)):
            expect(pod, target, outside, pod.node, pod.node)
