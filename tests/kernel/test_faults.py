"""Daemons are killed under connections that depend on the kernel's connection tracking."""

import itertools
import socket
import threading
import time
from contextlib import closing, contextmanager, suppress

import pytest
from installation import PLAIN, in_setups

from harness.services import NODE_PORT, ports
from lab import steps
from lab.cluster import chart, kube, netns

_RELAY = 'exec 3<>"/dev/tcp/$0/$1" 4<>"/dev/tcp/$2/$3" || exit; cat <&3 >&4 & cat <&4 >&3'
_PATIENCE = 240
_ECHO_PORT = 7007


def echoes(connection):
    connection.sendall(b"?")
    return connection.recv(1) == b"?"


@pytest.fixture
def connections(places, make):
    """To an echo in `far`: by a NodePort, and by `client`, which calls out and uses a ClusterIP."""
    outside, client, far = places["outside"], places["client"], places["far"]
    service = make.service(type="NodePort", ports=ports(targetPort=_ECHO_PORT)[:1])
    service.set_backends(far, slice_ports=ports(_ECHO_PORT)[:1])
    echo = far.start_inside("busybox", "nc", "-ll", "-p", str(_ECHO_PORT), "-e", "cat")
    make.callback(far.node.run, "kill", echo)

    def enter(target):
        where = (outside.namespace, target.address, target.port)
        connection = make.enter_context(netns.connect(*where, socket.SOCK_STREAM, 5))
        return echoes(connection) and connection

    def be_called(target):
        kind = socket.AF_INET6 if target.family.version == 6 else socket.AF_INET
        with closing(netns.open_socket(outside.namespace, kind, socket.SOCK_STREAM)) as listener:
            listener.bind((target.family.outside, 0))
            listener.listen()
            listener.settimeout(_PATIENCE)
            ends = (*listener.getsockname()[:2], target.address, target.port)
            client.start_inside("bash", "-c", _RELAY, *map(str, ends))
            return make.enter_context(listener.accept()[0])

    found = [
        steps.wait_for(str(target), lambda target=target: enter(target), _PATIENCE)
        for target in service.targets(NODE_PORT, via=client.node)
    ]
    found += map(be_called, service.targets())
    for connection in found:
        connection.settimeout(_PATIENCE)
    return found


@pytest.fixture
def pauses(request, places, make, connections):
    """Notes the longest waits, on the open connections and for a new one. A break is an error."""
    outside = places["outside"]
    target = make.service(places["near"], type="NodePort").targets(NODE_PORT, via=places["node1"])[
        0
    ]
    steps.wait_for("the Service", lambda: outside.ask(target), _PATIENCE)

    def ask_old():
        assert all(map(echoes, connections))
        return True

    def ask_new():
        with suppress(OSError):
            return outside.ask(target, 0.3)

    def longest(ask, done):
        answers = [time.monotonic()]
        while not done.wait(0.1):
            if ask():
                answers.append(time.monotonic())
        answers.append(time.monotonic())
        return round(max(late - early for early, late in itertools.pairwise(answers)), 1)

    @contextmanager
    def measure():
        done = threading.Event()
        askers = [steps.Background(lambda a=ask: longest(a, done)) for ask in (ask_old, ask_new)]
        try:
            yield
            steps.wait_for("a new connection", ask_new, _PATIENCE)
        finally:
            done.set()
            old, new = (asker.result() for asker in askers)
        request.node.user_properties.append(("pause", f"open {old} s, new {new} s"))

    return measure


def wait_for_flows(node):
    restoring = ("ovs-vsctl", "--timeout=60", "get", "Open_vSwitch", ".", "other_config")
    steps.wait_for("the flows", lambda: "flow-restore-wait" not in node.run(*restoring), _PATIENCE)


@in_setups(*PLAIN[:-1])
def test_connections_outlast_an_upgrade_of_open_vswitch(cluster, installation, pauses):
    installation.change("ovs.updateStrategy.type=RollingUpdate")
    before = [node.process("ovs-vswitchd ") for node in cluster.nodes]
    with pauses():
        for action in ("restart", "status"):
            words = ("--namespace", chart.NAMESPACE, "rollout", action, "daemonset/ovenbird-ovs")
            steps.output(
                *kube.command("kubectl", *words), env=kube.environment(), timeout=_PATIENCE
            )
        for node, old in zip(cluster.nodes, before, strict=True):
            steps.wait_for(
                "a new one", lambda n=node, o=old: n.process("ovs-vswitchd ") != o, _PATIENCE
            )
            wait_for_flows(node)
    installation.change()


@in_setups(*PLAIN[:-1])
@pytest.mark.parametrize(
    "name", ["ovenbird node ", "ovn-controller ", "ovs-vswitchd "], ids=str.strip
)
def test_connections_outlast_a_kill(installation, places, connections, pauses, name):
    """The outside speaks first, so a host that got its segments would reset them."""
    node = places["node1"]
    assert all(map(echoes, connections))
    old = node.process(name)
    with pauses():
        node.run("kill", "-KILL", old)
        steps.wait_for(f"a new {name}", lambda: node.process(name) != old, _PATIENCE)
        wait_for_flows(node)
    assert all(map(echoes, connections))
    ready = ("curl", "-sS", "--fail-with-body", "http://127.0.0.1:9410/readyz")
    steps.wait_for("the agent", lambda: node.run(*ready), _PATIENCE)
    installation.wait_until_ready()
    assert all(map(echoes, connections))
