"""Two virtual machines that have joined a kubeadm cluster, with the chart installed."""

import os
from contextlib import ExitStack

import pytest

pytest.register_assert_rewrite("harness", "flows")

from emulated import Node  # noqa: E402
from installation import DEFAULT, SETUPS, Installation  # noqa: E402

from harness import checks  # noqa: E402
from harness.cluster import Cluster, Factory  # noqa: E402
from lab.cluster import layout, lifecycle  # noqa: E402
from lab.vms import kubeadm  # noqa: E402

OPTIONS = layout.Options(ip_family="dual")
KEEP = bool(os.environ.get("OVENBIRD_KEEP_MACHINES"))
# Within a setup, these modules come first and last.
_FIRST, _LAST = ("test_install",), ("test_faults", "test_chassis", "test_reboot", "test_removal")


def pytest_collection_modifyitems(items):
    """A change of setup takes minutes, so each is made once."""

    def position(item):
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        module, modules = item.path.stem, (*_FIRST, "", *_LAST)
        return (
            SETUPS.index(parameters.get("setup", DEFAULT)),
            modules.index(module if module in modules else ""),
        )

    items.sort(key=position)


@pytest.fixture(scope="session")
def cluster():
    with ExitStack() as stack:
        if not KEEP:
            stack.callback(lifecycle.down)
        if not (KEEP and kubeadm.is_up()):
            kubeadm.up(OPTIONS)
        made = Cluster(OPTIONS)
        made.nodes = [Node(worker, OPTIONS.families) for worker in OPTIONS.workers]
        for node in made.nodes:
            stack.callback(node.machine.close)
            stack.callback(node.machine.save_logs)
        for host in (*made.nodes, made.outside):
            host.serve()
        stack.callback(made.outside.close)
        yield made


@pytest.fixture(scope="session")
def installation(cluster):
    return Installation(cluster)


@pytest.fixture
def setup():
    return DEFAULT


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    monkeypatch.setattr(checks, "DEADLINE", 90)


@pytest.fixture
def places(cluster, installation, setup):
    """By name: the pods `client` and `near` on `node1`, `far` on `node2`, and `outside`."""
    installation.ensure(setup)
    node1, node2 = cluster.nodes
    return {"node1": node1, "node2": node2, "outside": cluster.outside, **installation.pods}


@pytest.fixture
def make(cluster, places):
    with Factory(cluster) as factory:
        yield factory
