"""The way that a connection takes through the first node, seen in packet captures."""

from collections.abc import Iterable
from contextlib import ExitStack, closing

from harness import checks
from harness.cluster import Cluster
from harness.places import Host, Place, Target
from lab.cluster import hosts, layout
from lab.cluster.capture import BARE, Capture

MANAGEMENT_PORT = "ovn-k8s-mp0"
_IN_A_ROW = 3


def expect_flow(
    cluster: Cluster,
    client: Place,
    targets: Iterable[Target],
    *,
    who: Place,
    source: Place | str,
    underlay: Iterable[str] = (),
    management_port: Host | bool = False,
    second_nic: Host | None = None,
) -> None:
    """Asserts who answers, the source seen, and the way of the request and its reply together.

    `underlay` is every wrapping, GENEVE or BARE, seen on the first node's uplink. The exchange
    crosses no `management_port` but that node's, where True is the first, and no `second_nic` but
    that node's.
    """
    __tracebackhide__ = True
    first, wrappings = cluster.nodes[0], set(underlay)
    through = first if management_port is True else management_port
    crossed = {through.name} if through else set()
    if not cluster.is_ovenbird:  # the reference network has no tunnel and no management port
        wrappings, crossed = {BARE} if wrappings else set(), set()

    with ExitStack() as stack:
        switch = hosts.network(layout.SWITCH)
        uplink = stack.enter_context(closing(Capture(switch, first.switch_port())))
        ports = {
            node.name: stack.enter_context(closing(Capture(node.namespace, MANAGEMENT_PORT)))
            for node in cluster.nodes
            if cluster.is_ovenbird
        }
        nics = {
            node: stack.enter_context(closing(Capture(switch, node.switch_port(1))))
            for node in cluster.nodes
        }

        def attempt(target: Target, timeout: float) -> None:
            for _ in range(_IN_A_ROW):
                answer = client.ask(target, timeout)
                assert answer.who == who.name
                checks.check_source(answer, client, target, source)
                assert uplink.wrappings(answer.token) == wrappings, "the way over the underlay"
                seen = {name for name, port in ports.items() if port.wrappings(answer.token)}
                assert seen == crossed, f"the nodes whose {MANAGEMENT_PORT} was crossed"
                used = [node for node, nic in nics.items() if nic.wrappings(answer.token)]
                assert used == ([second_nic] if second_nic else []), "the second NICs used"

        checks.for_each(client, targets, attempt)
