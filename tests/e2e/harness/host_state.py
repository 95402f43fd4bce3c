"""What a host's network looks like."""

import json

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
