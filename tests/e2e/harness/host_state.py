"""What a host's network looks like."""

import json

from lab.cluster import layout

_FILES = "ls /etc/cni/net.d; ls /opt/cni/bin | grep ovenbird; true"


def network_of(node):
    def listing(*words):
        return json.loads(node.run("ip", "--json", *words))

    def routes(family):
        found = listing(family, "route", "show", "table", "all")
        kept = [route for route in found if route.get("protocol") != "kernel"]
        return sorted(
            str([route.get(key) for key in ("dst", "gateway", "dev", "table")]) for route in kept
        )

    links = {
        link["ifname"]: sorted(
            each["local"] for each in link["addr_info"] if each["scope"] == "global"
        )
        for link in listing("address")
    }
    return {
        "links": links,
        "routes": routes("-4") + routes("-6"),
        "rules": listing("-4", "rule") + listing("-6", "rule"),
        "our table": "ovenbird" in node.run("nft", "list", "tables"),
        "files": node.run("sh", "-c", _FILES),
    }


def expect_tunnel_nic_back(cluster, node):
    """The NIC of a chassis's tunnels is the host's again, and answers on its address."""
    [worker] = [each for each in cluster.options.workers if each.name == node.name]
    address = worker.address(cluster.families[0], layout.TUNNEL_NIC)
    assert node.run("ip", "-oneline", "address", "show", "to", address).split()[1] == "eth2"
    assert "br-tunnel" not in node.run("ip", "link")
    cluster.outside.run("ip", "neighbour", "flush", "dev", "eth2")
    cluster.outside.run("ping", "-c1", "-w20", address)
