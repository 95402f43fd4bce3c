"""Seeded random sets of policies for the matrix."""

import random
from functools import cache
from ipaddress import ip_network

from harness.matrix import NAMESPACES, PODS, PORTS
from harness.policies import ANP, BANP, CNP, FIREWALL, kind_of, manifest
from lab.cluster.kube import Object

_POD_LABELS = {"name": list(PODS), "tier": ["web", "db"], "safe": ["yes"]}
_NAMESPACE_LABELS = {
    "kubernetes.io/metadata.name": list(NAMESPACES),
    "team": ["red", "blue"],
    "open": ["yes"],
}
_NODE_LABELS = {
    "kubernetes.io/hostname": ["ovn-worker", "ovn-worker2"],
    "kubernetes.io/os": ["linux"],
}
NAMES = ["example.org", "www.example.org", "a.b.example.org", "wwwexample.org"]
_PATTERNS = ["example.org", "WWW.example.org.", "*.example.org", "*.b.example.org"]


@cache
def _around(address: str, host_bits: int) -> str:
    network = ip_network(address)
    return str(network.supernet(min(host_bits, network.prefixlen)))


@cache
def _are_within(addresses: tuple[str, ...], cidr: str) -> list[str]:
    return [each for each in addresses if ip_network(each).overlaps(ip_network(cidr))]


def _length(cidr: str) -> int:
    return int(cidr.partition("/")[2])


class _Maker(random.Random):
    addresses: list[str]

    def some(self, make, most: int) -> list[Object]:
        return [make() for _ in range(self.randint(0, most))]

    def selector(self, labels: dict[str, list[str]]) -> Object:
        selector: Object = {}
        for key in self.sample(sorted(labels), self.choice([0, 1, 1, 1, 2])):
            values = self.sample(labels[key], self.randint(1, min(2, len(labels[key]))))
            operator = self.choice(["", "", "In", "NotIn", "Exists", "DoesNotExist"])
            if not operator:
                selector.setdefault("matchLabels", {})[key] = values[0]
                continue
            expression = {
                "key": key,
                "operator": operator,
                "values": values * operator.endswith("In"),
            }
            selector.setdefault("matchExpressions", []).append(expression)
        return selector

    def block(self) -> Object:
        def around(address: str, *host_bits: int) -> str:
            return _around(address, self.choice(host_bits))

        cidr = around(self.choice(self.addresses), 1, 3, 8, 16, 72, 128)
        inside = _are_within(tuple(self.addresses), cidr)
        holes = {around(self.choice(inside), 0, 0, 1, 2) for _ in range(self.randint(0, 3))}
        smaller = [h for h in sorted(holes) if _length(h) > _length(cidr)]
        return {"cidr": cidr, "except": smaller}

    def peer(self) -> Object:
        pods = {"podSelector": self.selector(_POD_LABELS)}
        namespaces = {"namespaceSelector": self.selector(_NAMESPACE_LABELS)}
        return self.choice([pods, namespaces, pods | namespaces, {"ipBlock": self.block()}])

    def port(self) -> Object:
        first = self.choice([1, PORTS[0] - 1, *PORTS])
        number = self.choice(
            [
                {},
                {"port": self.choice(PORTS)},
                {"port": first, "endPort": self.choice([max(first, p) for p in (*PORTS, 65535)])},
                {"port": self.choice(["main", "main", "extra", "extra", "absent"])},
            ]
        )
        return number | self.choice([{}, *({"protocol": p} for p in ("TCP", "UDP", "UDP", "SCTP"))])

    def policy(self) -> Object:
        spec = {"podSelector": self.selector(_POD_LABELS)}
        for kind, peers in (("ingress", "from"), ("egress", "to")):
            spec[kind] = self.some(
                lambda peers=peers: {
                    peers: self.some(self.peer, 2),
                    "ports": self.some(self.port, 2),
                },
                2,
            )
        if types := self.choice([[], [], ["Ingress"], ["Egress"], ["Ingress", "Egress"]]):
            spec["policyTypes"] = types
        return {"metadata": {"namespace": self.choice(sorted(NAMESPACES))}, "spec": spec}


class _TierMaker(_Maker):
    def at_least_one(self, make, most: int) -> list[Object]:
        return [make(), *self.some(make, most - 1)]

    def pods(self, kind: str, namespaces: Object | None = None) -> Object:
        namespaces = namespaces or self.selector(_NAMESPACE_LABELS)
        if self.random() < 0.5:
            return {"namespaces": namespaces}
        both = {"namespaceSelector": namespaces, "podSelector": self.selector(_POD_LABELS)}
        return {"pods": both if namespaces or kind != CNP else {"podSelector": both["podSelector"]}}

    def subject(self, kind: str) -> Object:
        """Never a pod of another test, or of the cluster itself."""
        selector = self.selector(_NAMESPACE_LABELS)
        ours = {"key": "kubernetes.io/metadata.name", "operator": "In", "values": list(NAMESPACES)}
        selector.setdefault("matchExpressions", []).append(ours)
        return self.pods(kind, selector)

    def cluster_port(self, kind: str, may_be_named: bool) -> Object:
        protocol, start = self.choice(["TCP", "UDP", "SCTP"]), self.choice([1, *PORTS])
        span = {"start": start, "end": self.choice([max(start + 1, p) for p in (*PORTS, 65535)])}
        form, number = self.randrange(3 if may_be_named else 2), self.choice(PORTS)
        name = self.choice(["main", "extra", "absent"])
        if kind == CNP:
            numbered = [
                {protocol.lower(): {"destinationPort": each}}
                for each in ({"number": number}, {"range": span})
            ]
            return [*numbered, {"destinationNamedPort": name}][form]
        own = {"protocol": protocol} if protocol != "TCP" else {}
        return [
            {"portNumber": own | {"port": number}},
            {"portRange": own | span},
            {"namedPort": name},
        ][form]

    def cluster_rule(self, kind: str, side: str) -> Object:
        accept = "Accept" if kind == CNP else "Allow"
        action = self.choice([accept, "Deny"] if kind == BANP else [accept, "Deny", "Pass"])
        only_pods = side == "from" or self.random() < 0.5

        def peer() -> Object:
            others = [{"nodes": self.selector(_NODE_LABELS)}, {"networks": [self.block()["cidr"]]}]
            if kind != BANP and action == accept:
                others.append({"domainNames": self.sample(_PATTERNS, self.randint(1, 2))})
            return self.choice([self.pods(kind), *([] if only_pods else others)])

        rule = {"action": action, side: self.at_least_one(peer, 2)}
        if ports := self.some(lambda: self.cluster_port(kind, only_pods), 2):
            rule["protocols" if kind == CNP else "ports"] = ports
        return rule

    def cluster_policy(self, kind: str, name: str) -> Object:
        spec = {
            "subject": self.subject(kind),
            "ingress": self.some(lambda: self.cluster_rule(kind, "from"), 3),
            "egress": self.some(lambda: self.cluster_rule(kind, "to"), 3),
        }
        if kind != BANP:
            spec["priority"] = self.choice([0, 1, 1, 99, 100, 999, 1000, 1000])
        if kind == CNP:
            spec["tier"] = self.choice(["Admin", "Baseline"])
        return manifest(kind, spec, name=name)

    def firewall_rule(self) -> Object:
        destinations = [
            *({"cidrSelector": self.block()["cidr"]} for _ in range(3)),
            {"nodeSelector": self.selector(_NODE_LABELS)},
            {"dnsName": self.choice(_PATTERNS)},
        ]
        rule = {"type": self.choice(["Allow", "Deny", "Deny"]), "to": self.choice(destinations)}
        ports = self.some(
            lambda: {"protocol": self.choice(["TCP", "UDP", "SCTP"]), "port": self.choice(PORTS)}, 2
        )
        return rule | ({"ports": ports} if ports and self.random() < 0.5 else {})


def of_all_tiers(seed: int, addresses: list[str]) -> list[Object]:
    """With equal priorities, and equal names in two kinds."""
    maker = _TierMaker(seed)
    maker.addresses = addresses
    made = maker.some(maker.policy, 3)
    for kind, names in (
        (CNP, ["e2e-a", "e2e-b", "e2e-c"]),
        (ANP, ["e2e-a", "e2e-d"]),
        (BANP, ["default"]),
    ):
        made += [maker.cluster_policy(kind, name) for name in names if maker.random() < 0.6]
    for name in maker.sample(sorted(NAMESPACES), maker.randint(0, 2)):
        spec = {"egress": maker.at_least_one(maker.firewall_rule, 5)}
        made.append(manifest(FIREWALL, spec, name="default", namespace=name))
    return made


def as_manifests(made: list[Object]) -> list[Object]:
    """Each with its kind and a name, so that a later set replaces some of an earlier one."""
    return [
        manifest(kind_of(each), each["spec"], **({"name": f"seeded-{at}"} | each["metadata"]))
        for at, each in enumerate(made)
    ]


def policies(seed: int, addresses: list[str]) -> list[Object]:
    """Blocks are drawn around the addresses, so that their edges fall between pods."""
    maker = _Maker(seed)
    maker.addresses = addresses
    return [maker.policy() for _ in range(maker.randint(2, 6))]
