"""What a Service costs a node in flows, and in writes to the host's rules."""

import re

import pytest
from zone_rig import start_pod

from harness import barrier
from harness.checks import HIDDEN, expect_answers, expect_on_flow, expect_refusal, open_flow
from harness.services import NODE_PORT
from lab import steps
from lab.cluster import layout


def hairpin_flows(node, backend):
    barrier.wait()
    listed = node.run("ovs-ofctl", "dump-flows", "br-int")
    return listed.count(f"nw_src={backend},nw_dst={backend}")


@pytest.mark.parametrize("stack", ["SingleStack", "RequireDualStack"])
def test_only_a_service_with_a_backend_on_the_node_has_hairpin_flows(make, node, far, stack):
    """This fails if OVN reads templates otherwise: see docs/internals/workarounds.md."""
    node.start_agent()
    pod, address = start_pod(make, "pod", node), far.address(layout.IPV4)
    service = make.service(far, ipFamilyPolicy=stack)
    expect_answers(pod, service.targets(), far)
    assert hairpin_flows(node, address) == 0
    udp = next(each for each in service.targets() if each.protocol == "UDP")
    assert udp.family == layout.IPV4

    with open_flow(pod, udp, far) as flow:
        service.set_backends(pod)
        expect_on_flow(flow, pod)
        expect_answers(pod, service.targets(), pod, source=HIDDEN)
        assert hairpin_flows(node, pod.address(layout.IPV4)) > 0
        service.set_backends(far)
        expect_on_flow(flow, far)
    service.set_backends()
    expect_refusal(pod, service.targets())


def test_a_node_port_changes_only_elements_of_our_table(make, node, far, outside):
    def table():
        return node.run("nft", "--handle", "list", "table", "inet", "ovenbird")

    def handles():
        return re.findall(r"# handle \d+", table())

    node.start_agent()
    before = handles()
    kept, gone = (make.service(far, type="NodePort") for _ in range(2))
    expect_answers(outside, gone.targets(NODE_PORT, via=node), far)
    gone.delete()
    expect_refusal(outside, gone.targets(NODE_PORT, via=node))
    assert handles() == before

    # After another program's edit, a difference would not be enough.
    node.run("nft", "flush", "chain", "inet", "ovenbird", "prerouting")
    later = make.service(far, type="NodePort")
    for service in (later, kept):
        expect_answers(outside, service.targets(NODE_PORT, via=node), far)
    steps.wait_for("the rules", lambda: len(handles()) == len(before), 30)
