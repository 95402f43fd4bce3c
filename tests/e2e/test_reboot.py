"""Power cuts. They end the pods and servers on that node, so they have a module of their own."""

import pytest

from harness.checks import expect_answers
from lab import cluster as lab
from lab import steps

pytestmark = [pytest.mark.ovenbird, pytest.mark.once]


def test_pods_come_back_with_their_addresses(cluster, zone2, client, far):
    def restarts():
        return far.get()["status"]["containerStatuses"][0]["restartCount"]

    addresses, chassis = far.targets(), zone2.column("sb", "Chassis", "name")
    far.close()
    lab.stop_node(far.node.name)
    lab.start_node(far.node.name)
    steps.wait_for("the pod to start again", restarts)
    lab.wait_until_ready(cluster.options)

    far.wait_until_running().serve()
    assert far.targets() == addresses
    assert zone2.column("sb", "Chassis", "name") == chassis
    expect_answers(client, far.targets(), far, source=client)
