"""ovn-controller gives its OpenFlow groups new IDs when it reinstalls its flows."""

from contextlib import contextmanager

import pytest
from zone_rig import paused, replace_switch, restart, start_pod

from harness.places import OTHER_PORT, PORT
from harness.services import ports
from lab import steps


@contextmanager
def new_controller(node):
    with paused(node, "ovsdb-server .*ovnsb_db"):
        restart(node, "ovn-controller")
        yield


@contextmanager
def new_switch(node):
    with paused(node, "ovn-controller"):
        replace_switch(node)
        yield


def reach(client, targets):
    for target in targets:
        steps.wait_for(str(target), lambda target=target: client.ask(target, 1), 30)


@pytest.mark.parametrize("before_reinstalling", [new_controller, new_switch])
def test_no_connection_reaches_another_service(make, node, far, before_reinstalling):
    """Pausing the revalidators keeps the datapath's flows stale, as a busy node does briefly."""
    node.start_agent()
    client, near = start_pod(make, "client", node), start_pod(make, "near", node)
    wanted = []
    for backend in (near, far):
        for port in (PORT, OTHER_PORT):
            service = make.service()
            service.set_backends(backend, slice_ports=ports(port))
            wanted += [(target, backend.name, port) for target in service.targets()]
            reach(client, service.targets())
    node.run("ovs-appctl", "revalidator/purge")
    with before_reinstalling(node):
        reach(client, [target for target, *_ in wanted])
        node.run("ovs-appctl", "revalidator/pause")
    try:
        node.run("ovn-nbctl", "--timeout=60", "--wait=hv", "sync")
        for target, who, port in wanted * 4:
            answer = client.ask(target)
            assert (answer.who, answer.port) == (who, port), target
    finally:
        node.run("ovs-appctl", "revalidator/resume")
