"""The lab's Helm release."""

from collections.abc import Iterator
from contextlib import contextmanager

from harness.cluster import Cluster
from lab import paths
from lab.cluster import chart, kube


def upgrade(*settings: str) -> None:
    """To the lab's own values, with those on top."""
    release = ("ovenbird", paths.CHART, "--namespace", chart.NAMESPACE, "--force-conflicts")
    changes = (f"--set={setting}" for setting in settings)
    kube.helm("upgrade", *release, "--values", paths.STATE / "values.json", *changes)


@contextmanager
def values(cluster: Cluster, *settings: str) -> Iterator[None]:
    try:
        upgrade(*settings)
        chart.wait_until_ready(cluster.options)
        yield
    finally:
        upgrade()
        chart.wait_until_ready(cluster.options)
