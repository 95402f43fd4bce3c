"""What the chart's values and rights do on a running cluster."""

import json
import re

import pytest

from harness.checks import HIDDEN, expect_answers
from harness.helm import values
from harness.services import ENTRIES, SERVICE_PORT
from harness.ways import expect_flow
from lab.cluster import chart, kube
from lab.cluster.capture import BARE

pytestmark = pytest.mark.ovenbird

NORTHBOUND = {
    "Logical_Switch": "name,other_config,ports,acls",
    "Logical_Router": "name,options,ports,static_routes,policies,nat",
    "Logical_Router_Static_Route": "_uuid,ip_prefix,nexthop,output_port",
    "NAT": "_uuid,external_ip,logical_ip",
    "Load_Balancer": "_uuid,vips,options",
    "Load_Balancer_Group": "name,load_balancer",
}


def nftables_of(node):
    """Elements are listed in an order that depends on when each was added."""

    def in_order(found):
        return str(sorted(each.strip() for each in found[1].split(",")))

    listing = node.run("nft", "list", "table", "inet", "ovenbird")
    return re.sub(r"elements = \{([^}]*)\}", in_order, listing)


def state_of(zone):
    node = zone.node
    flows = node.run("ovs-ofctl", "--names", "--no-stats", "dump-flows", zone.bridge)
    return {
        **{table: zone.column("nb", table, columns) for table, columns in NORTHBOUND.items()},
        "flows": sorted(flows.splitlines()),
        "nftables": nftables_of(node),
        "routes": sorted(
            (node.run("ip", "-4", "route") + node.run("ip", "-6", "route")).splitlines()
        ),
    }


@pytest.mark.long
def test_a_change_of_gateway_mode_leaves_nothing_of_the_old_one(
    cluster, make, zone1, client, near, outside
):
    """The node started in the lab's mode, so on its way back it has to arrive at the same state."""
    other = {"routed": "shared", "shared": "local", "local": "routed"}[cluster.options.gateway_mode]
    everywhere = make.load_balancer(near)
    local = make.load_balancer(near, externalTrafficPolicy="Local")

    def expect_mode(mode):
        expect_answers(outside, everywhere.targets(*ENTRIES, via=zone1.node), near, source=HIDDEN)
        expect_answers(outside, local.targets(*ENTRIES, via=zone1.node), near, source=outside)
        expect_answers(zone1.node, everywhere.targets(), near)
        way = {"underlay": [BARE], "management_port": mode != "shared"}
        expect_flow(
            cluster, client, outside.targets(SERVICE_PORT), who=outside, source=zone1.node, **way
        )

    expect_mode(cluster.options.gateway_mode)
    started = state_of(zone1)
    with values(cluster, f"gateway.mode={other}"):
        expect_mode(other)
        assert nftables_of(zone1.node) != started["nftables"]
    expect_mode(cluster.options.gateway_mode)
    assert state_of(zone1) == started
    # Its watch has ended with the old way, which it would be slow to notice.
    for verb in ("restart", "status"):
        kube.kubectl("--namespace=kube-system", "rollout", verb, "deployment/coredns")


@pytest.mark.once
def test_an_agent_can_write_only_its_own_annotations(zone1, node2, far):
    [pod] = zone1.pods("node")
    bound = ("--bound-object-kind=Pod", f"--bound-object-name={pod['metadata']['name']}")
    token = kube.kubectl("create", "token", "ovenbird-node", "-n", chart.NAMESPACE, *bound).strip()

    def patch(path, change):
        """The token goes in on standard input, since command lines are logged."""
        options = {
            "url": f"{zone1.cluster.options.api_server}{path}?dryRun=All",
            "request": "PATCH",
            "oauth2-bearer": token,
            "header": "Content-Type: application/merge-patch+json",
            "data": json.dumps(change),
        }
        script = "".join(f"{name} = {json.dumps(value)}\n" for name, value in options.items())
        return json.loads(zone1.node.run("curl", "-sk", "--config", "-", stdin=script)).get(
            "message"
        )

    def annotation(name):
        return {"metadata": {"annotations": {f"k8s.ovn.org/{name}": "changed"}}}

    own = f"/api/v1/nodes/{zone1.node.name}"
    assert patch(f"{own}/status", annotation("zone-name")) is None
    assert "cannot patch" in patch(own, annotation("zone-name"))
    assert "only its own k8s.ovn.org" in patch(f"{own}/status", annotation("node-subnets"))
    assert "only its own k8s.ovn.org" in patch(
        f"{own}/status", {"metadata": {"labels": {"a": "b"}}}
    )
    assert "only to its own Node" in patch(
        f"/api/v1/nodes/{node2.name}/status", annotation("zone-name")
    )
    assert "only to its own Node" in patch(f"{far.path}/status", annotation("pod-networks"))
