"""Seeded random sets of policies for the matrix."""

import random
from ipaddress import ip_network

from harness.matrix import NAMESPACES, PODS, PORTS
from lab.cluster.kube import Object

_POD_LABELS = {"name": list(PODS), "tier": ["web", "db"], "safe": ["yes"]}
_NAMESPACE_LABELS = {
    "kubernetes.io/metadata.name": list(NAMESPACES),
    "team": ["red", "blue"],
    "open": ["yes"],
}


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
            network = ip_network(address)
            return str(network.supernet(min(self.choice(host_bits), network.prefixlen)))

        cidr = around(self.choice(self.addresses), 1, 3, 8, 16, 72, 128)
        inside = [a for a in self.addresses if ip_network(a).overlaps(ip_network(cidr))]
        holes = {around(self.choice(inside), 0, 0, 1, 2) for _ in range(self.randint(0, 3))}
        smaller = [h for h in sorted(holes) if ip_network(h).prefixlen > ip_network(cidr).prefixlen]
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


def policies(seed: int, addresses: list[str]) -> list[Object]:
    """Blocks are drawn around the addresses, so that their edges fall between pods."""
    maker = _Maker(seed)
    maker.addresses = addresses
    return [maker.policy() for _ in range(maker.randint(2, 6))]
