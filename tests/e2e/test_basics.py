"""What every cluster relies on, beyond the numbered flows."""

import errno
import json
import socket
import ssl
from contextlib import closing

import pytest

from harness.checks import HIDDEN, eventually, expect_answers, expect_refusal, for_each
from harness.narrow_path import distant_client
from harness.places import PORT, Target
from harness.services import ENTRIES, NODE_PORT, VIPS
from lab import steps
from lab.cluster import chart, config, kube, layout

pytestmark = pytest.mark.parallel

IP_MTU_DISCOVER, IPV6_MTU_DISCOVER, NEVER_FRAGMENT = 10, 23, 2
IP_MTU, IPV6_MTU = 14, 24
UNDERLAY_MTU = 1500


@pytest.mark.smoke
@pytest.mark.parametrize("backend", ["near", "far"])
@pytest.mark.parametrize("host", ["node1", "node2"])
def test_host_to_pod(place, host, backend):
    expect_answers(place(host), place(backend).targets(), place(backend))


@pytest.mark.parametrize("host", ["node1", "node2"])
def test_pod_to_host(place, client, host):
    expect_answers(client, place(host).targets(), place(host))


@pytest.mark.smoke
@pytest.mark.once
def test_kubelet_probes_follow_the_pod(make, node1):
    script = "mkdir /www; echo >/www/ok; httpd -h /www; trap exit TERM; sleep infinity & wait"
    often = {"periodSeconds": 1, "timeoutSeconds": 5}
    container = {
        "command": ["sh", "-c", script],
        "startupProbe": {"tcpSocket": {"port": 80}, "failureThreshold": 60, **often},
        "readinessProbe": {"httpGet": {"port": 80, "path": "/ok"}, "failureThreshold": 1, **often},
    }
    pod = make.pod("probed", node1, container=container)
    steps.wait_for("the probes to pass", lambda: kube.is_ready(pod.get()), 60)
    pod.run("rm", "/www/ok")
    steps.wait_for("the readiness probe to fail", lambda: not kube.is_ready(pod.get()), 60)


@pytest.mark.smoke
@pytest.mark.parametrize("backend", ["near", "far", "node1", "node2"])
def test_host_to_cluster_ip(service_of, place, node1, backend):
    expect_answers(node1, service_of(place(backend)).targets(), place(backend))


@pytest.mark.smoke
@pytest.mark.parametrize("kind", [*VIPS, NODE_PORT])
def test_hairpin(service_of, near, node1, kind):
    # A pod would drop a packet that came in from its own address.
    expect_answers(near, service_of(near).targets(kind, via=node1), near, source=HIDDEN)


@pytest.mark.smoke
@pytest.mark.parametrize("pod", ["near", "far"])
def test_cluster_dns(service_of, place, near, pod):
    service = service_of(near)

    def attempt(_):
        words = place(pod).run("nslookup", service.dns_name).split()
        assert set(service.spec["clusterIPs"]) <= set(words)

    eventually(attempt)


@pytest.mark.smoke
@pytest.mark.parametrize("origin", ["near", "far", "node1"])
def test_kubernetes_service(cluster, place, origin):
    service = cluster.api.get("/api/v1/namespaces/default/services/kubernetes")
    tls = ssl.create_default_context(cafile=config.CA)

    def attempt(target, timeout):
        plain = place(origin).connect(target, timeout).socket
        with tls.wrap_socket(plain, server_hostname=target.address) as secure:
            secure.sendall(b"GET /version HTTP/1.0\r\n\r\n")
            body = secure.makefile("rb").read().partition(b"\r\n\r\n")[2]
        assert json.loads(body) == cluster.api.get("/version")

    for_each(place(origin), [Target(service["spec"]["clusterIP"], 443, "TCP")], attempt)


@pytest.mark.smoke
@pytest.mark.parametrize("origin", ["client", "node1"])
def test_cluster_ip_without_endpoints_refuses(make, place, origin):
    expect_refusal(place(origin), make.service().targets())


@pytest.mark.parametrize("kind", ENTRIES)
def test_entry_that_loses_its_endpoints_refuses(make, outside, node1, near, kind):
    service = make.load_balancer(near)
    expect_answers(outside, service.targets(kind, via=node1), near)
    service.set_backends()
    expect_refusal(outside, service.targets(kind, via=node1))


def payload_that_fills(mtu, target):
    return mtu - 8 - (20 if target.family.version == 4 else 40)


def forbid_fragments(sock):
    if sock.family == socket.AF_INET:
        sock.setsockopt(socket.IPPROTO_IP, IP_MTU_DISCOVER, NEVER_FRAGMENT)
    else:
        sock.setsockopt(socket.IPPROTO_IPV6, IPV6_MTU_DISCOVER, NEVER_FRAGMENT)


def path_mtu(sock):
    if sock.family == socket.AF_INET:
        return sock.getsockopt(socket.IPPROTO_IP, IP_MTU)
    return sock.getsockopt(socket.IPPROTO_IPV6, IPV6_MTU)


@pytest.mark.smoke
@pytest.mark.parametrize(
    "path", ["pod_to_pod", "pod_to_service", "pod_to_outside", "host_to_service", "outside_to_pod"]
)
def test_full_size_packets(service_of, client, far, node1, outside, path):
    origin, targets, backend = {
        "pod_to_pod": (client, far.targets(), far),
        "pod_to_service": (client, service_of(far).targets(), far),
        "pod_to_outside": (client, outside.targets(), outside),
        "host_to_service": (node1, service_of(far).targets(), far),
        "outside_to_pod": (outside, service_of(far).targets(NODE_PORT, via=node1), far),
    }[path]

    def attempt(target, timeout):
        with closing(origin.connect(target, timeout)) as connection:
            forbid_fragments(connection.socket)
            size = payload_that_fills(layout.POD_MTU, target)
            assert connection.ask(size if target.protocol == "UDP" else 200_000).who == backend.name

    for_each(origin, targets, attempt)


@pytest.mark.once
@pytest.mark.parametrize("backend", ["near", "far"])
def test_fragmented_udp_between_pods(place, client, family, backend):
    def attempt(target, timeout):
        with closing(client.connect(target, timeout)) as connection:
            assert connection.ask(3 * layout.POD_MTU).who == place(backend).name

    for_each(client, [Target(place(backend).address(family), PORT, "UDP")], attempt)


@pytest.mark.ovenbird
@pytest.mark.alone
@pytest.mark.gateway("shared")
@pytest.mark.parametrize("path", ["pod_to_service", "host_to_service", "entry", "pod_to_outside"])
def test_fragmented_udp_on_a_flow_that_has_begun(
    make, service_of, client, far, node1, outside, path
):
    """User space loses fragments that are larger than the pods' MTU."""
    origin, targets, backend = {
        "pod_to_service": (client, service_of(far).targets(), far),
        "host_to_service": (node1, service_of(far).targets(), far),
        "entry": (outside, service_of(far).targets(*ENTRIES, via=node1), far),
        "pod_to_outside": (client, outside.targets(), outside),
    }[path]
    make.callback(outside.run, "ip", "link", "set", "eth0", "mtu", str(UNDERLAY_MTU))
    outside.run("ip", "link", "set", "eth0", "mtu", str(layout.POD_MTU))

    def attempt(target, timeout):
        with closing(origin.connect(target, timeout)) as connection:
            assert {connection.ask(size).who for size in (0, 3 * layout.POD_MTU)} == {backend.name}

    for_each(origin, [target for target in targets if target.protocol == "UDP"], attempt)


@pytest.mark.ovenbird
@pytest.mark.once
def test_user_space_loses_fragments_to_a_service_until_a_whole_datagram_has_passed(
    service_of, client, far, family
):
    """As docs/reference/services.md says. This fails once OVN has a cure."""
    if chart.datapath() != "userspace":
        pytest.skip("the kernel's datapath reassembles them")
    [target] = [t for t in service_of(far).targets() if (t.family, t.protocol) == (family, "UDP")]
    expect_answers(client, [target], far)
    with closing(client.connect(target, 0.3)) as connection:
        for _ in range(2):
            with pytest.raises(TimeoutError):
                connection.ask(2000)
        connection.socket.settimeout(10)
        assert [connection.ask(size).who for size in (0, 2000)] == [far.name] * 2


@pytest.mark.alone
@pytest.mark.parametrize("policy", ["Cluster", "Local"])
def test_a_download_reaches_a_client_behind_a_small_mtu(service_of, near, node1, outside, policy):
    targets = service_of(near, externalTrafficPolicy=policy).targets(NODE_PORT, via=node1)
    expect_answers(outside, targets, near)
    with distant_client(outside) as distant:
        for target in (each for each in targets if each.protocol == "TCP"):
            assert distant.download(target, 1_000_000, 30).who == near.name


@pytest.mark.parametrize("backend", ["near", "far"])
@pytest.mark.parametrize("kind", ENTRIES)
def test_sender_is_told_when_a_packet_exceeds_the_pod_mtu(
    make, service_of, place, outside, node1, kind, backend
):
    make.callback(outside.forget_path_mtus)
    targets = service_of(place(backend)).targets(kind, via=node1)

    def attempt(target, timeout):
        outside.forget_path_mtus()
        with closing(outside.connect(target, timeout)) as connection:
            forbid_fragments(connection.socket)
            assert connection.ask().who == place(backend).name
            assert path_mtu(connection.socket) == UNDERLAY_MTU
            with pytest.raises(OSError) as refusal:
                connection.ask(payload_that_fills(UNDERLAY_MTU, target))
            assert refusal.value.errno == errno.EMSGSIZE, refusal.value
            learnt = path_mtu(connection.socket)
            assert learnt <= layout.POD_MTU
            assert connection.ask(payload_that_fills(learnt, target)).who == place(backend).name

    for_each(outside, [target for target in targets if target.protocol == "UDP"], attempt)
