"""Packets that expect no answer, and what `ovenbird flows` says of them."""

import socket
from collections.abc import Iterable

from harness.checks import eventually
from harness.cluster import NAMESPACE
from harness.places import Place, Target
from harness.tracing import answer_of
from lab.cluster import kube, netns


def send(client: Place, targets: Iterable[Target], source: str | None = None) -> None:
    """One datagram to each. The source may be an address that the client does not have."""
    sockets = {}
    for target in targets:
        family = socket.AF_INET6 if target.family.version == 6 else socket.AF_INET
        if family not in sockets:
            sockets[family] = netns.open_socket(client.namespace, family, socket.SOCK_DGRAM)
            if source:
                sockets[family].setsockopt(socket.SOL_IP, socket.IP_TRANSPARENT, 1)
                sockets[family].bind((source, 0))
        sockets[family].sendto(b"{}", (target.address, target.port))
    for each in sockets.values():
        each.close()


def flows(*flags: str, **wanted: object) -> list[kube.Object]:
    """Of the tests' namespace: those with these fields."""
    found = answer_of("flows", "-n", NAMESPACE, *flags)["flows"]
    return [flow for flow in found if wanted.items() <= flow.items()]


def expect_recorded(client: Place, target: Target, sent_from: str | None = None, **wanted: object) -> kube.Object:
    """Sends again and again until the one flow with these fields is there."""
    __tracebackhide__ = True

    def attempt(_):
        send(client, [target], sent_from)
        found = flows("--verdict=dropped", "--pod", client.name)
        matching = [flow for flow in found if wanted.items() <= flow.items()]
        assert len(matching) == 1, found
        return matching[0]

    return eventually(attempt, f"a drop with {wanted}")
