"""What NetworkPolicy allows, straight from the API's definition."""

from dataclasses import dataclass
from ipaddress import ip_address, ip_network

from lab.cluster.kube import Object


@dataclass
class End:
    """One end of a connection. Outside the cluster it has only an address."""

    address: str
    pod: Object | None = None
    namespace: Object | None = None


def _selects(selector: Object, item: Object) -> bool:
    labels = item["metadata"].get("labels", {})
    tests = {
        "In": lambda key, values: labels.get(key) in values,
        "NotIn": lambda key, values: labels.get(key) not in values,
        "Exists": lambda key, _: key in labels,
        "DoesNotExist": lambda key, _: key not in labels,
    }
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        tests[e["operator"]](e["key"], e.get("values"))
        for e in selector.get("matchExpressions", [])
    )


def _is_peer(peer: Object, home: str, end: End) -> bool:
    if block := peer.get("ipBlock"):
        ranges = [block["cidr"], *block.get("except", [])]
        inside, *excepted = [ip_address(end.address) in ip_network(each) for each in ranges]
        return inside and not any(excepted)
    if not end.pod or not end.namespace or not _selects(peer.get("podSelector", {}), end.pod):
        return False
    if "namespaceSelector" in peer:
        return _selects(peer["namespaceSelector"], end.namespace)
    return bool(end.pod["metadata"]["namespace"] == home)


def _is_port(entry: Object, server: End, protocol: str, port: int) -> bool:
    if entry.get("protocol", "TCP") != protocol:
        return False
    if isinstance(entry.get("port"), str):
        containers = server.pod["spec"]["containers"] if server.pod else []
        wanted = {"name": entry["port"], "protocol": protocol, "containerPort": port}
        return any(wanted in container.get("ports", []) for container in containers)
    return "port" not in entry or bool(entry["port"] <= port <= entry.get("endPort", entry["port"]))


def allows(policies: list[Object], client: End, server: End, protocol: str, port: int) -> bool:
    def permits(kind: str, own: End, peers: str, other: End) -> bool:
        if not own.pod:
            return True
        home = own.pod["metadata"]["namespace"]
        specs = [
            spec
            for spec in (p["spec"] for p in policies if p["metadata"]["namespace"] == home)
            if _selects(spec["podSelector"], own.pod)
            and kind in spec.get("policyTypes", ["Ingress", "Egress" if spec.get("egress") else ""])
        ]
        return not specs or any(
            (not rule.get(peers) or any(_is_peer(peer, home, other) for peer in rule[peers]))
            and (
                not rule.get("ports")
                or any(_is_port(p, server, protocol, port) for p in rule["ports"])
            )
            for spec in specs
            for rule in spec.get(kind.lower(), [])
        )

    if client.pod and client.address == server.address:  # a pod cannot block access to itself
        return True
    return permits("Egress", client, "to", server) and permits("Ingress", server, "from", client)
