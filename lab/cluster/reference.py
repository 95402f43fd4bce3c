"""The network of `--cni reference`: the stock bridge plugin, static routes and a masquerade."""

import ipaddress
import json
from pathlib import Path

from lab import steps
from lab.cluster import hosts, layout


def check_machine() -> None:
    # Without it, a Service's reply from a pod on the client's bridge is never translated back.
    if not Path("/proc/sys/net/bridge").exists():
        raise steps.Failure("--cni reference needs `modprobe br_netfilter` on this machine")


def subnet(worker: layout.Host, family: layout.Family) -> str:
    pods = ipaddress.ip_network(family.pods)
    size = 1 << (pods.max_prefixlen - family.node_length)
    return f"{pods[worker.number * size]}/{family.node_length}"


def configure(worker: layout.Host, options: layout.Options) -> None:
    def on_worker(*words: str, stdin: str = "") -> None:
        steps.output(*hosts.command(worker.name, *words), stdin=stdin)

    bridge = {
        "type": "bridge",
        "bridge": "cni0",
        "isDefaultGateway": True,
        "hairpinMode": True,
        "mtu": layout.POD_MTU,
        "ipam": {
            "type": "host-local",
            "dataDir": "/run/cni-ipam",  # leases end with the pods, at a power cut
            "ranges": [[{"subnet": subnet(worker, family)}] for family in options.families],
        },
    }
    portmap = {"type": "portmap", "capabilities": {"portMappings": True}}
    network = {"cniVersion": "1.0.0", "name": "reference", "plugins": [bridge, portmap]}
    on_worker("tee", "/etc/cni/net.d/10-reference.conflist", stdin=json.dumps(network))

    rules = [
        "add table inet reference",
        "add chain inet reference egress { type nat hook postrouting priority srcnat + 1; }",
    ]
    for family in options.families:
        ip = "ip" if family.version == 4 else "ip6"
        leaving = f"{ip} saddr {family.pods} {ip} daddr != {family.pods}"
        rules.append(f"add rule inet reference egress {leaving} fib daddr type unicast masquerade")
        for peer in options.workers:
            if peer != worker:
                on_worker("ip", "route", "add", subnet(peer, family), "via", peer.address(family))
    on_worker("nft", "-f", "-", stdin="\n".join(rules) + "\n")
