"""Manifests of the cluster policies, EgressFirewall and EgressQoS, and where the API keeps them."""

from lab.cluster.kube import Object

CNP, ANP, BANP = "ClusterNetworkPolicy", "AdminNetworkPolicy", "BaselineAdminNetworkPolicy"
FIREWALL, QOS, NETWORK_POLICY = "EgressFirewall", "EgressQoS", "NetworkPolicy"
KINDS = {
    CNP: ("policy.networking.k8s.io/v1alpha2", "clusternetworkpolicies"),
    ANP: ("policy.networking.k8s.io/v1alpha1", "adminnetworkpolicies"),
    BANP: ("policy.networking.k8s.io/v1alpha1", "baselineadminnetworkpolicies"),
    FIREWALL: ("k8s.ovn.org/v1", "egressfirewalls"),
    QOS: ("k8s.ovn.org/v1", "egressqoses"),
    NETWORK_POLICY: ("networking.k8s.io/v1", "networkpolicies"),
}
EVERYWHERE = ["0.0.0.0/0", "::/0"]


def kind_of(policy: Object) -> str:
    return str(policy.get("kind", NETWORK_POLICY))


def folder(kind: str, namespace: str | None = None) -> str:
    version, plural = KINDS[kind]
    return f"/apis/{version}/{f'namespaces/{namespace}/' if namespace else ''}{plural}"


def manifest(kind: str, spec: Object, **metadata: object) -> Object:
    return {"apiVersion": KINDS[kind][0], "kind": kind, "metadata": metadata, "spec": spec}


def namespace(name: str, /, **labels: str) -> Object:
    """As a subject or a peer: its pods, or those with the labels."""
    selector = {"matchLabels": {"kubernetes.io/metadata.name": name}}
    if not labels:
        return {"namespaces": selector}
    return {"pods": {"namespaceSelector": selector, "podSelector": {"matchLabels": labels}}}


def cnp(name: str, subject: Object, tier: str = "Admin", priority: int = 10, **rules) -> Object:
    return manifest(
        CNP, {"tier": tier, "priority": priority, "subject": subject, **rules}, name=name
    )


def anp(name: str, subject: Object, priority: int = 10, **rules) -> Object:
    return manifest(ANP, {"priority": priority, "subject": subject, **rules}, name=name)


def banp(subject: Object, **rules) -> Object:
    return manifest(BANP, {"subject": subject, **rules}, name="default")


def to(action: str, *peers: Object, **more: object) -> Object:
    return {"action": action, "to": list(peers), **more}


def from_(action: str, *peers: Object, **more: object) -> Object:
    return {"action": action, "from": list(peers), **more}


def port(number: int, *protocols: str) -> list[Object]:
    """As a ClusterNetworkPolicy's `protocols`."""
    return [
        {each.lower(): {"destinationPort": {"number": number}}}
        for each in protocols or ("TCP", "UDP")
    ]


def firewall(in_namespace: str, *rules: Object) -> Object:
    return manifest(FIREWALL, {"egress": list(rules)}, name="default", namespace=in_namespace)


def allow(ports: list[Object] | None = None, **destination: object) -> Object:
    return {"type": "Allow", "to": destination, **({"ports": ports} if ports else {})}


def deny(ports: list[Object] | None = None, **destination: object) -> Object:
    return allow(ports, **destination) | {"type": "Deny"}


DENY_ALL = [deny(cidrSelector=each) for each in EVERYWHERE]


def qos(in_namespace: str, *rules: Object) -> Object:
    return manifest(QOS, {"egress": list(rules)}, name="default", namespace=in_namespace)
