"""Fixtures, and the choice of the tests that apply to the lab that is up."""

import functools
import re
from contextlib import closing

import pytest

pytest.register_assert_rewrite("harness")

from harness import worker  # noqa: E402
from harness.central import Central  # noqa: E402
from harness.cloud import Cloud, routed_guests  # noqa: E402
from harness.cluster import Cluster, Factory  # noqa: E402
from harness.guests import Chassis  # noqa: E402
from harness.places import OTHER_PORT, PORT, PROTOCOLS  # noqa: E402
from harness.runtime import Sandbox  # noqa: E402
from harness.services import SERVICE_PORT  # noqa: E402
from harness.tracing import expect_trace  # noqa: E402
from harness.ways import expect_flow  # noqa: E402
from harness.zone import Zone  # noqa: E402
from lab import steps  # noqa: E402
from lab.cluster import state  # noqa: E402


@functools.cache
def lab_options():
    try:
        options = state.require().options
    except steps.Failure as error:
        pytest.exit(str(error), returncode=2)
    if options.nodes < 2:
        pytest.exit("the end-to-end tests need a lab with two nodes or more", returncode=2)
    return options


def pytest_generate_tests(metafunc):
    if "family" in metafunc.fixturenames:
        metafunc.parametrize("family", lab_options().families, ids=str)
    if "policy_seed" in metafunc.fixturenames:
        first, count = (metafunc.config.getoption(f"--policy-{name}") for name in ("seed", "sets"))
        if metafunc.definition.get_closest_marker("few_seeds") and not metafunc.config.getoption(
            "--long"
        ):
            count //= 4
        metafunc.parametrize("policy_seed", range(first, first + count))
    if "protocol" in metafunc.fixturenames:
        metafunc.parametrize("protocol", PROTOCOLS)


def applies(item):
    options, marked = lab_options(), item.get_closest_marker
    if marked("long") and not item.config.getoption("--long"):
        return False
    if marked("ovenbird") and options.cni != "ovenbird":
        return False
    if marked("reference") and options.cni != "reference":
        return False
    if marked("openstack") and not options.openstack:
        return False
    if bool(marked("managed_hosts")) != options.managed_hosts:  # their firewalls stop the others
        return False
    if bool(marked("release")) != options.release:
        return False
    if marked("dual_stack") and len(options.families) < 2:
        return False
    # The reference network has no modes, so it checks the tests of both.
    mode = marked("gateway")
    return not mode or options.cni == "reference" or options.gateway_mode in mode.args


@pytest.hookimpl(tryfirst=True)  # ahead of -m
def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not applies(item)])
    items[:] = filter(applies, items)
    for item in items:
        if {"zone1", "zone2"} & set(item.fixturenames):
            item.add_marker("alone")
    items.sort(key=lambda item: bool(item.get_closest_marker("destructive")))


@pytest.fixture(scope="session")
def cluster():
    return Cluster(lab_options())


@pytest.fixture
def make(cluster, make_for_module):
    """Makes pods and Services that last for one test."""
    with Factory(cluster) as factory:
        yield factory


@pytest.fixture(scope="module")
def make_for_module(cluster):
    cluster.clear()  # pods of the module before must not match this one's selectors
    with Factory(cluster) as factory:
        yield factory


def serving(host, *ports):
    with closing(host):
        host.serve(*ports)
        yield host


# Hosts and pods last for a module, so a module may cut a node's power without harming the next.


@pytest.fixture(scope="module")
def node1(cluster):
    yield from serving(cluster.nodes[0])


@pytest.fixture(scope="module")
def node2(cluster):
    yield from serving(cluster.nodes[1])


@pytest.fixture(scope="module")
def outside(cluster):
    yield from serving(cluster.outside, *([] if worker.NUMBER else [SERVICE_PORT]))


@pytest.fixture(scope="module")
def pods(cluster, make_for_module):
    """The shared pods, started side by side. The ports named `probe-*` differ between backends."""

    def start(name, node, port, **labels):
        ports = [
            {"name": f"probe-{p.lower()}", "protocol": p, "containerPort": port} for p in PROTOCOLS
        ]
        return make_for_module.pending_pod(name, node, labels=labels, container={"ports": ports})

    first, second = cluster.nodes[:2]
    pods = {
        "client": start("client", first, PORT),
        "near": start("near", first, PORT, role="backend"),
        "far": start("far", second, OTHER_PORT, role="backend"),
    }
    for pod in pods.values():
        pod.wait_until_running().serve()
    return pods


@pytest.fixture(scope="module")
def client(pods):
    """A pod on node1."""
    return pods["client"]


@pytest.fixture(scope="module")
def near(pods):
    """A pod on node1, with the labels name=near and role=backend."""
    return pods["near"]


@pytest.fixture(scope="module")
def far(pods):
    """A pod on node2, with the labels name=far and role=backend."""
    return pods["far"]


@pytest.fixture
def place(request, pods, node1, node2, outside):
    """Looks a place up by its fixture's name, for tests that take the name as a parameter."""
    return request.getfixturevalue


@pytest.fixture
def flow(request, cluster, family, protocol):
    """`expect_flow` for one family and protocol; the test runs once for each pair.

    Over TCP, a test that is named after one flow also holds `ovenbird trace` against it.
    """
    named = re.match(r"test_([EGI]\d+)_[a-z]", request.node.name)
    mode = cluster.options.gateway_mode

    def expect(client, targets, **expected):
        __tracebackhide__ = True
        chosen = [t for t in targets if (t.family, t.protocol) == (family, protocol)]
        expect_flow(cluster, client, chosen, **expected)
        if named and cluster.is_ovenbird and protocol == "TCP":
            expect_trace(named[1], client, chosen[0], expected["who"], mode=mode)

    return expect


@pytest.fixture
def world(outside, family):
    """Targets beyond the nodes' networks; the test runs once for each family."""
    return outside.world(family)


@pytest.fixture(scope="module")
def service_of(make_for_module, pods):
    """The module's LoadBalancer Service with those backends and fields, made on first use."""
    return functools.cache(make_for_module.load_balancer)


@pytest.fixture(scope="module")
def zone1(cluster, node1):
    """Ovenbird's own parts on node1."""
    return Zone(cluster, node1)


@pytest.fixture(scope="module")
def zone2(cluster, node2):
    return Zone(cluster, node2)


@pytest.fixture(autouse=True)
def quiet_zones(request):
    """A test that looks into a zone counts rows, links and writes, which pods change as they go."""

    def is_quiet():
        pods = request.getfixturevalue("cluster").api.items("/api/v1/pods")
        return not any("deletionTimestamp" in pod["metadata"] for pod in pods)

    if {"zone1", "zone2"} & set(request.fixturenames):
        steps.wait_for("the pods of earlier tests to go", is_quiet)


@pytest.fixture
def idle_pod(make, node1):
    """Makes pods on node1 that get no sandbox from the kubelet, because they wait for a volume."""
    volume = {"name": "absent", "configMap": {"name": "absent"}}
    mount = {"volumeMounts": [{"name": "absent", "mountPath": "/absent"}]}
    return functools.partial(make.pending_pod, "idle", node1, container=mount, volumes=[volume])


@pytest.fixture
def sandbox(make, idle_pod):
    """Makes namespaces to call the CNI plugin on, each for a new idle pod or the one given."""

    def new(pod=None):
        made = Sandbox(pod or idle_pod())
        make.callback(made.destroy)
        return made

    return new


@pytest.fixture
def central(cluster):
    """The lab's OVNCentral, which is Ready when the test begins."""
    found = Central(cluster)
    found.wait_until_ready()
    return found


@pytest.fixture
def chassis(cluster, central):
    """The lab's OVNChassis, likewise."""
    found = Chassis(cluster)
    found.wait_until_ready()
    return found


@pytest.fixture(scope="module")
def cloud(cluster):
    """The lab's Neutron, with no networks yet."""
    found = Cloud(cluster)
    found.empty()
    yield found
    Cloud(cluster).empty()


@pytest.fixture(scope="module")
def guests(cluster, cloud, node1, node2):
    with routed_guests(cluster, node1, node2) as both:
        yield both
