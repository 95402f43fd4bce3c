"""Three namespaces of three pods on two nodes, and who reaches whom with real packets."""

import itertools
import selectors
import socket
import time
from contextlib import ExitStack

from harness import checks, oracle
from harness.cluster import Cluster, Factory, policies_in
from harness.places import OTHER_PORT, PORT, PROTOCOLS, Place, Pod, Target
from harness.services import ports
from lab.cluster import kube, netns, probe

NAMESPACES = {"e2e-x": {"team": "red"}, "e2e-y": {"team": "blue", "open": "yes"}, "e2e-z": {}}
PODS = {"a": {"tier": "web"}, "b": {"tier": "db", "safe": "yes"}, "c": {}}
PORTS = (PORT, OTHER_PORT)
# After the last answer that was due, for those that should not come.
_GRACE = 0.03


def _named_ports(index: int) -> list[kube.Object]:
    """`main` stands for another port in every other pod, and only some pods have `extra`."""
    named = [{"name": "main", "protocol": "TCP", "containerPort": PORTS[index % 2]}]
    if index % 4:
        named.append({"name": "extra", "protocol": "UDP", "containerPort": PORTS[index // 2 % 2]})
    return named


def _reached(client: Place, targets: list[Target], due: set[Target], timeout: float) -> set[Target]:
    """Tries all at once. The oracle only says how long to wait: until what is due has answered."""
    reached, deadline = set(), time.monotonic() + timeout
    with ExitStack() as stack, selectors.DefaultSelector() as waiting:
        for target in targets:
            family = socket.AF_INET6 if target.family.version == 6 else socket.AF_INET
            sock = netns.open_socket(client.namespace, family, probe.KINDS[target.protocol])
            stack.enter_context(sock).setblocking(False)
            sock.connect_ex((target.address, target.port))
            if target.protocol == "UDP":
                sock.send(b'{"token": ""}')
            event = selectors.EVENT_READ if target.protocol == "UDP" else selectors.EVENT_WRITE
            waiting.register(sock, event, target)
        while (left := deadline - time.monotonic()) > 0:
            for key, _ in waiting.select(left):
                waiting.unregister(key.fileobj)
                reached.add(key.data)  # a refusal got through too
            if due <= reached:
                deadline = min(deadline, time.monotonic() + _GRACE)
    return reached


class Matrix(ExitStack):
    def __init__(self, cluster: Cluster) -> None:
        super().__init__()
        self._cluster, self._api = cluster, cluster.api
        self.pods: dict[str, Pod] = {}
        makers = {}
        for index, (namespace, name) in enumerate(itertools.product(NAMESPACES, PODS)):
            if namespace not in makers:
                cluster.empty_namespace(namespace)
                makers[namespace] = self.enter_context(Factory(cluster, namespace))
                makers[namespace].label(f"/api/v1/namespaces/{namespace}", NAMESPACES[namespace])
            self.pods[f"{namespace[-1]}/{name}"] = makers[namespace].pending_pod(
                name,
                cluster.nodes[index * 2 // 3 % 2],
                labels=PODS[name],
                container={"ports": _named_ports(index)},
            )
        # A pod reaches itself through a Service, which is the only way that policies can see.
        self._services = {}
        for pod in self.pods.values():
            pod.wait_until_running().serve()
            service = makers[pod.metadata["namespace"]].service(
                ports=ports(80) + ports(81, "other-")
            )
            service.set_backends(pod, slice_ports=ports(PORT) + ports(OTHER_PORT, "other-"))
            self._services[pod] = service
        self.callback(self.set_policies, [])

    def set_policies(self, policies: list[kube.Object]) -> None:
        for namespace in NAMESPACES:
            self._api.delete(policies_in(namespace))
        for policy in policies:
            metadata = policy["metadata"] | {"generateName": "policy-"}
            self._api.create(policies_in(metadata["namespace"]), policy | {"metadata": metadata})
        self._policies = policies

    def _verdicts(self, client: Pod) -> dict[Target, bool]:
        verdicts = {}
        for server, family, protocol, port in itertools.product(
            [*self.pods.values(), self._cluster.outside], client.families, PROTOCOLS, PORTS
        ):
            ends = [
                oracle.End(p.address(family), *self._objects.get(p, ())) for p in (client, server)
            ]
            target = Target(server.address(family), port, protocol)
            if server is client:
                [vip] = [t for t in self._services[client].targets() if t.family == family][:1]
                target = Target(vip.address, 80 + PORTS.index(port), protocol)
            verdicts[target] = oracle.allows(self._policies, *ends, protocol, port)
        return verdicts

    def expect_oracle(self) -> tuple[int, int]:
        """Returns how many of the connections are allowed, and how many there are."""
        __tracebackhide__ = True
        self._objects = {
            pod: (pod.get(), self._api.get(pod.path.partition("/pods/")[0]))
            for pod in self.pods.values()
        }
        verdicts = {name: self._verdicts(pod) for name, pod in self.pods.items()}

        def attempt(timeout: float) -> None:
            for name, expected in verdicts.items():
                due = {target for target, allowed in expected.items() if allowed}
                reached = _reached(self.pods[name], list(expected), due, timeout * 3)
                assert not reached - due, f"{name} gets through to these"
                assert not due - reached, f"{name} does not get through to these"

        checks.eventually(attempt, f"the policies {self._policies}")
        every = [allowed for expected in verdicts.values() for allowed in expected.values()]
        return sum(every), len(every)
