"""The cases of the network-policy-api project's conformance suite, restated for the matrix.

Each gives steps: the policies, and whether (client, server, protocol, port) is then open. The
subject is the namespace x. The pod x/a is on the first node, and y/c and z/c on the second.
"""

from functools import partial
from itertools import product

from harness.places import OTHER_PORT, PORT
from harness.policies import EVERYWHERE, anp, banp, cnp, from_, namespace, port, to

X, Y, Z = (namespace(f"e2e-{name}") for name in "xyz")


def _way(direction, peer, protocol="TCP", number=PORT):
    ends = (peer, "x/a") if direction == "ingress" else ("x/a", peer)
    return *ends, protocol, number


def _rules(directions, *rules):
    """Each is an action, a peer and perhaps protocols."""
    makers = {"ingress": from_, "egress": to}
    return {
        direction: [
            makers[direction](action, peer, **({"protocols": ports[0]} if ports else {}))
            for action, peer, *ports in rules
        ]
        for direction in directions
    }


def order_and_ports(tier, directions, protocol, _):
    """The first rule decides, and a rule with a port decides nothing about the others."""
    by_port = [("Accept", Z, port(OTHER_PORT, protocol)), ("Deny", Z)]
    denied_port = [("Deny", Z, port(OTHER_PORT, protocol))]
    for first, second, rest in (
        ("Accept", "Deny", by_port),
        ("Deny", "Accept", denied_port),
        ("Pass", "Deny", []),
    ):
        rules = _rules(directions, (first, Y), (second, Y), *rest)
        expected = {}
        for direction in directions:
            expected[_way(direction, "y/c", protocol)] = first != "Deny"
            expected[_way(direction, "z/c", protocol)] = rest != by_port
            expected[_way(direction, "z/c", protocol, OTHER_PORT)] = rest != denied_port
        yield [cnp("e2e-a", X, tier, **rules)], expected


def networks(tier, matrix):
    """CIDRs match pods too."""
    pod = matrix.pods["y/c"]
    own = [f"{pod.address(family)}/{32 if family.version == 4 else 128}" for family in pod.families]
    rules = [to("Accept", {"networks": own}), to("Deny", {"networks": EVERYWHERE})]
    yield (
        [cnp("e2e-a", X, tier, egress=rules)],
        {
            _way("egress", peer, protocol): peer == "y/c"
            for peer, protocol in product(("y/c", "y/b", "x/b"), ("TCP", "UDP", "SCTP"))
        },
    )


def _both(is_open):
    return {_way(direction, "y/c"): is_open for direction in ("ingress", "egress")}


def _for_y(action):
    return _rules(("ingress", "egress"), (action, Y))


def priorities(_):
    """The lower number wins, over the whole range. What passes falls to the Baseline tier."""
    for denies, passes, is_open in ((50, 60, False), (1000, 999, True), (0, 1000, False)):
        yield (
            [
                cnp("e2e-a", X, priority=denies, **_for_y("Deny")),
                cnp("e2e-b", X, priority=passes, **_for_y("Pass")),
                cnp("e2e-c", X, "Baseline", **_for_y("Accept")),
            ],
            _both(is_open),
        )


def tiers(admin, baseline, _):
    """Deny outranks a NetworkPolicy, which decides after Pass. The baseline comes last."""
    own = {
        "metadata": {"namespace": "e2e-x"},
        "spec": {"podSelector": {}, "ingress": [{}], "egress": [{}]},
    }
    closed = {
        "metadata": own["metadata"],
        "spec": {"podSelector": {}, "policyTypes": ["Ingress", "Egress"]},
    }
    accept = "Accept" if admin is cnp else "Allow"
    for action, more, is_open in (
        ("Deny", [own], False),
        ("Pass", [own], True),
        ("Pass", [], False),
        (accept, [closed], True),
    ):
        yield (
            [admin("e2e-a", X, **_for_y(action)), baseline(X, **_for_y("Deny")), *more],
            _both(is_open),
        )


def named_ports(tier, _):
    """`main` is TCP PORT in x/a, and OTHER_PORT in y/c, whose `extra` is UDP PORT."""
    main, extra = ([{"destinationNamedPort": name}] for name in ("main", "extra"))
    policy = cnp(
        "e2e-a",
        X,
        tier,
        ingress=[from_("Deny", Y, protocols=main)],
        egress=[to("Deny", Y, protocols=main + extra)],
    )
    yield (
        [policy],
        {
            _way("ingress", "y/c"): False,
            _way("ingress", "y/c", "TCP", OTHER_PORT): True,
            _way("egress", "y/c"): True,
            _way("egress", "y/c", "TCP", OTHER_PORT): False,
            _way("egress", "y/c", "UDP"): False,
            _way("egress", "y/c", "UDP", OTHER_PORT): True,
        },
    )


def nodes(tier, _):
    second = {"nodes": {"matchLabels": {"kubernetes.io/hostname": "ovn-worker2"}}}
    rules = [
        to("Accept", second, protocols=port(PORT, "TCP")),
        to("Pass", second, protocols=port(PORT, "UDP")),
        to("Deny", {"nodes": {}}),
    ]
    yield (
        [cnp("e2e-a", X, tier, egress=rules)],
        {
            _way("egress", "ovn-worker2"): True,
            _way("egress", "ovn-worker2", "UDP"): True,
            _way("egress", "ovn-worker2", "TCP", OTHER_PORT): False,
            _way("egress", "ovn-worker"): False,
            _way("egress", "y/c"): True,
        },
    )


CASES = {
    "priorities": priorities,
    "tiers": partial(tiers, cnp, partial(cnp, "e2e-b", tier="Baseline")),
    "tiers in v1alpha1": partial(tiers, anp, banp),
}
for each in ("Admin", "Baseline"):
    for direction, protocol in product(("ingress", "egress"), ("TCP", "UDP", "SCTP")):
        CASES[f"{each} {direction} {protocol}"] = partial(
            order_and_ports, each, [direction], protocol
        )
    CASES[f"{each} both ways"] = partial(order_and_ports, each, ["ingress", "egress"], "TCP")
    for case in (networks, named_ports, nodes):
        CASES[f"{each} {case.__name__}"] = partial(case, each)
