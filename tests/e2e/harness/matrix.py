"""Three namespaces of three pods on two nodes, and who reaches whom with real packets."""

import itertools
import random
import selectors
import socket
import time
from contextlib import ExitStack

from harness import barrier, checks, logical_trace, oracle, previews, tracing
from harness.cluster import Cluster, Factory
from harness.places import OTHER_PORT, PORT, PROTOCOLS, Place, Pod, Target
from harness.services import ports
from lab.cluster import kube, netns, probe

NAMESPACES = {"e2e-x": {"team": "red"}, "e2e-y": {"team": "blue", "open": "yes"}, "e2e-z": {}}
PODS = {"a": {"tier": "web"}, "b": {"tier": "db", "safe": "yes"}, "c": {}}
PORTS = (PORT, OTHER_PORT)
# After the last answer that was due, for those that should not come.
_GRACE = 0.03

Way = tuple[Pod, Place, Target]


def named_ports(index: int) -> list[kube.Object]:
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
                container={"ports": named_ports(index)},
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
        self._made = self.enter_context(Factory(cluster))

    def set_policies(self, policies: list[kube.Object]) -> None:
        self._made.close()
        for policy in policies:
            self._made.create(
                policy | {"metadata": policy["metadata"] | {"generateName": "policy-"}}
            )
        self._policies = policies

    def servers(self) -> list[Place]:
        return [*self.pods.values(), *self._cluster.nodes[:2], self._cluster.outside]

    def _read_objects(self) -> None:
        self._objects = {
            pod: (pod.get(), self._api.get(pod.path.partition("/pods/")[0]))
            for pod in self.pods.values()
        }
        self._objects |= {
            node: (None, None, self._api.get(node.path)) for node in self._cluster.nodes[:2]
        }

    def _allows(self, client: Pod, server: Place, target: Target) -> bool:
        ends = [
            oracle.End(p.address(target.family), *self._objects.get(p, ()))
            for p in (client, server)
        ]
        return oracle.allows(self._policies, *ends, target.protocol, target.port)

    def _verdicts(self, client: Pod) -> dict[Target, bool]:
        verdicts = {}
        for server, family, protocol, port in itertools.product(
            self.servers(), client.families, PROTOCOLS, PORTS
        ):
            target = Target(server.address(family), port, protocol)
            is_allowed = self._allows(client, server, target)
            if server is client:
                [vip] = [t for t in self._services[client].targets() if t.family == family][:1]
                target = Target(vip.address, 80 + PORTS.index(port), protocol)
            verdicts[target] = is_allowed
        return verdicts

    def expect_oracle(self) -> tuple[int, int]:
        """Returns how many of the connections are allowed, and how many there are."""
        __tracebackhide__ = True
        self._read_objects()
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

    def expect_preview(self, preview: kube.Object, before: dict[Way, bool]) -> dict[Way, bool]:
        """Real packets fare as they did, but for what the preview says. Returns how they fare."""
        __tracebackhide__ = True
        expected = {}
        for (client, server, target), was_open in before.items():
            ends = (tracing.end(place, target.family) for place in (client, server))
            way = (*ends, f"IPv{target.family.version}", target.protocol, target.port)
            closes, opens = (previews.says(preview[name], *way) for name in ("closed", "opened"))
            assert not (opens if was_open else closes), way
            expected[client, server, target] = was_open != (closes or opens)

        def attempt(timeout: float) -> None:
            for client in self.pods.values():
                own = {way[2]: is_open for way, is_open in expected.items() if way[0] is client}
                due = {target for target, is_open in own.items() if is_open}
                assert _reached(client, list(own), due, timeout * 3) == due, client

        barrier.wait()
        checks.eventually(attempt, f"the preview {preview}")
        return expected

    def all_open(self) -> dict[Way, bool]:
        ways = itertools.product(
            self.pods.values(), self.servers(), self._cluster.families, PORTS, PROTOCOLS
        )
        return {
            (client, server, Target(server.address(family), *port)): True
            for client, server, family, *port in ways
            if server is not client
        }

    def expect_oracle_in_logical_flows(self, seed: int, count: int) -> None:
        """A sample of the connections, SCTP among them, through ovn-trace."""
        self._read_objects()
        choose, wanted = random.Random(seed).choice, {}
        while len(wanted) < count:
            client, server = choose(list(self.pods.values())), choose(self.servers())
            address = server.address(choose(client.families))
            target = Target(address, choose(PORTS), choose([*PROTOCOLS, "SCTP", "SCTP"]))
            if server is not client:
                wanted[client, server, target] = self._allows(client, server, target)
        barrier.wait()

        def attempt(_: float) -> None:
            assert {way: logical_trace.arrives(*way) for way in wanted} == wanted

        checks.eventually(attempt, f"the policies {self._policies}")

    def expect(self, client: str, server: str, protocol: str, port: int, *, is_open: bool) -> None:
        """In each family. A denial has to be silent."""
        __tracebackhide__ = True
        places = self.pods | {node.name: node for node in self._cluster.nodes}
        source, destination = places[client], places[server]
        targets = [
            Target(destination.address(family), port, protocol) for family in source.families
        ]
        due = set(targets) if is_open else set()

        def attempt(timeout: float) -> None:
            if protocol == "SCTP":
                assert {t for t in targets if logical_trace.arrives(source, destination, t)} == due
            else:
                assert _reached(source, targets, due, timeout * 3) == due

        checks.eventually(attempt, f"{client} to {server} under {self._policies}")
