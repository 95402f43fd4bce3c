"""What policies of every tier and EgressFirewalls allow, straight from the APIs' definitions."""

from dataclasses import dataclass
from functools import cache
from ipaddress import ip_address, ip_network

from harness.policies import ANP, BANP, CNP, FIREWALL, NETWORK_POLICY, kind_of
from lab.cluster.kube import Object


@dataclass
class End:
    """One end of a connection. Outside the cluster it has only an address."""

    address: str
    pod: Object | None = None
    namespace: Object | None = None
    node: Object | None = None  # if the address is a node's own
    name: str = ""  # if the client has the address from the cluster's DNS


@cache
def _is_within(address: str, cidr: str) -> bool:
    return ip_address(address) in ip_network(cidr, strict=False)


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
        inside, *excepted = [_is_within(end.address, each) for each in ranges]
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


def _by_network_policies(policies, direction, own, other, is_port) -> bool | None:
    """None where no policy selects the pod."""
    home, peers = own.pod["metadata"]["namespace"], "to" if direction == "egress" else "from"
    specs = [
        spec
        for spec in (p["spec"] for p in policies if p["metadata"]["namespace"] == home)
        if _selects(spec["podSelector"], own.pod)
        and direction.title()
        in spec.get("policyTypes", ["Ingress", "Egress" if spec.get("egress") else ""])
    ]
    if not specs:
        return None
    return any(
        (not rule.get(peers) or any(_is_peer(peer, home, other) for peer in rule[peers]))
        and (not rule.get("ports") or any(map(is_port, rule["ports"])))
        for spec in specs
        for rule in spec.get(direction, [])
    )


def _has_name(pattern: str, name: str, *, is_deep: bool) -> bool:
    """`is_deep` lets a wildcard stand for more than one label."""
    wanted, labels = pattern.lower().removesuffix(".").split("."), name.lower().split(".")
    if wanted[0] != "*":
        return wanted == labels
    extra = len(labels) - len(wanted) + 1
    return (extra >= 1 if is_deep else extra == 1) and labels[extra:] == wanted[1:]


def _is_cluster_peer(peer: Object, end: End) -> bool:
    [(kind, value)] = peer.items()
    if kind == "networks":
        return any(_is_within(end.address, cidr) for cidr in value)
    if kind == "domainNames":
        return any(_has_name(each, end.name, is_deep=True) for each in value)
    if kind == "nodes":
        return bool(end.node) and _selects(value, end.node)
    both = value if kind == "pods" else {"namespaceSelector": value, "podSelector": {}}
    return (
        bool(end.pod)
        and _selects(both.get("namespaceSelector", {}), end.namespace)
        and _selects(both["podSelector"], end.pod)
    )


def _as_network_policy_ports(entry: Object) -> list[Object]:
    [(kind, value)] = entry.items()
    if kind in ("namedPort", "destinationNamedPort"):
        return [{"protocol": each, "port": value} for each in ("TCP", "UDP", "SCTP")]
    if kind == "portNumber":
        return [value]
    if kind == "portRange":
        return [
            {
                "protocol": value.get("protocol", "TCP"),
                "port": value["start"],
                "endPort": value["end"],
            }
        ]
    [(form, port)] = value["destinationPort"].items()
    numbers = (
        {"port": port} if form == "number" else {"port": port["start"], "endPort": port["end"]}
    )
    return [{"protocol": kind.upper(), **numbers}]


def _by_tier(policies, direction, own, other, is_port) -> bool | None:
    """None where no rule matches, or the first one passes."""

    def precedence(policy):
        return policy["spec"].get("priority", 1001), policy["metadata"]["name"], policy["kind"]

    for policy in sorted(policies, key=precedence):
        if not _is_cluster_peer(policy["spec"]["subject"], own):
            continue
        for rule in policy["spec"].get(direction, []):
            ports = [
                p
                for each in rule.get("ports", rule.get("protocols", []))
                for p in _as_network_policy_ports(each)
            ]
            if any(_is_cluster_peer(peer, other) for peer in rule.get("to", rule.get("from"))) and (
                not ports or any(map(is_port, ports))
            ):
                return None if rule["action"] == "Pass" else rule["action"] != "Deny"
    return None


def _by_firewall(firewalls, client, server, is_port) -> bool:
    def is_destination(to):
        [(kind, value)] = to.items()
        if kind == "nodeSelector":
            return bool(server.node) and _selects(value, server.node)
        if kind == "dnsName":
            return _has_name(value, server.name, is_deep=False)
        return _is_within(server.address, value)

    own = [
        f for f in firewalls if f["metadata"]["namespace"] == client.pod["metadata"]["namespace"]
    ]
    for rule in own[0]["spec"]["egress"] if own and not server.pod else []:
        if is_destination(rule["to"]) and (
            not rule.get("ports") or any(map(is_port, rule["ports"]))
        ):
            return rule["type"] == "Allow"
    return True


def allows(policies: list[Object], client: End, server: End, protocol: str, port: int) -> bool:
    def is_port(entry: Object) -> bool:
        return _is_port(entry, server, protocol, port)

    def of(kind: str, tier: str | None = None) -> list[Object]:
        return [p for p in policies if kind_of(p) == kind and p["spec"].get("tier") == tier]

    def permits(direction: str, own: End, other: End) -> bool:
        for judge, objects in (
            (_by_tier, of(CNP, "Admin") + of(ANP)),
            (_by_network_policies, of(NETWORK_POLICY)),
            (_by_tier, of(CNP, "Baseline") + of(BANP)),
        ):
            if (verdict := judge(objects, direction, own, other, is_port)) is not None:
                return verdict
        return True

    if client.pod and client.address == server.address:  # a pod cannot block access to itself
        return True
    lets_out = not client.pod or (
        _by_firewall(of(FIREWALL), client, server, is_port) and permits("egress", client, server)
    )
    return lets_out and (not server.pod or permits("ingress", server, client))
