"""Two nodes. The first is booted anew for each test, and the second runs on in routed mode."""

import itertools
import os
from contextlib import closing
from pathlib import Path

import pytest

# Each process of pytest-xdist has a lab to itself.
os.environ["OVENBIRD_LAB"] = os.environ.get("PYTEST_XDIST_WORKER", "")
pytest.register_assert_rewrite("harness", "zone_rig")

from zone_rig import Node, start_pod  # noqa: E402

from harness.cluster import NAMESPACE, Cluster, Factory  # noqa: E402
from lab import build  # noqa: E402
from lab.cluster import bare, chart, demo, layout, postmortem  # noqa: E402

OPTIONS = layout.Options(ip_family="dual")


@pytest.fixture(scope="session")
def cluster():
    folder = Path(os.environ["OVENBIRD_BUILD"])
    [tree] = [tree for tree in (build.SANITIZED, build.SHIPPED) if tree.folder == folder]
    with bare.Cluster(OPTIONS) as lab:
        lab.start(chart.datapath(), tree=tree)
        lab.add_namespace(NAMESPACE, {})
        made = Cluster(OPTIONS)
        made.nodes = [Node(lab, worker) for worker in OPTIONS.workers]
        second = made.nodes[1]
        demo.create(OPTIONS)
        second.boot().start_agent()
        with closing(second):
            yield made
            second.stop_agent()


@pytest.fixture(scope="session")
def outside(cluster):
    with closing(cluster.outside):
        cluster.outside.serve()
        yield cluster.outside


@pytest.fixture(scope="session")
def node2(cluster):
    return cluster.nodes[1]


@pytest.fixture(scope="session")
def far(cluster, node2):
    """A pod on node2."""
    with Factory(cluster) as factory:
        yield start_pod(factory, "far", node2)


@pytest.fixture
def node(request, cluster):
    """Just booted, with Open vSwitch and OVN but no agent."""
    first = cluster.nodes[0].boot()
    cluster.api.delete("/api/v1/namespaces/default/events")
    failures = request.session.testsfailed
    yield first
    if request.session.testsfailed > failures:
        print(first.log())
        postmortem.keep()
    first.stop_agent()


@pytest.fixture
def make(cluster, node):
    with Factory(cluster) as factory:
        yield factory


@pytest.fixture(scope="session")
def new_namespace(node2):
    """Namespaces cannot be deleted here, and any modules may share a lab, so each has a number."""
    numbers = itertools.count(1)

    def create(labels=None):
        name = f"other-{next(numbers)}"
        node2.lab.add_namespace(name, labels or {})
        return name

    return create


@pytest.fixture
def world(cluster, outside):
    """Targets beyond the nodes' networks."""
    return [target for family in cluster.families for target in outside.world(family)]
