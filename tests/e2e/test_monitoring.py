"""Metrics and logs of the running processes."""

import re

import pytest

from harness.egress import ASSIGNABLE, free_address
from harness.places import Target
from harness.recording import expect_recorded
from lab import paths, steps
from lab.cluster import chart, kube

pytestmark = [pytest.mark.ovenbird, pytest.mark.once]


def scrape(node, port):
    text = node.run("curl", "-sf", f"http://127.0.0.1:{port}/metrics")
    return {series: float(value) for series, value in re.findall(r"^([^#].*) (\S+)$", text, re.M)}


def test_a_new_pod_shows_in_the_agents_metrics_and_not_in_its_log(make, client, node1, zone1):
    [agent] = zone1.pods("node")
    log = ("--namespace", chart.NAMESPACE, "logs", agent["metadata"]["name"])
    before, said = scrape(node1, 9410), kube.kubectl(*log)
    make.pod("counted", node1)
    after = scrape(node1, 9410)
    change = {series: value - before.get(series, 0) for series, value in after.items()}
    for stage in ("address", "veth", "binding", "policy", "host"):
        assert change[f'ovenbird_cni_add_stage_seconds_count{{stage="{stage}"}}'] == 1
    assert change['ovenbird_free_addresses{family="IPv4"}'] == -1
    assert change["ovenbird_event_to_commit_seconds_count"] > 0
    assert (after["ovenbird_ready"], change["ovenbird_errors_total"]) == (1, 0)
    assert kube.kubectl(*log) == said

    with zone1.paused(
        "ovsdb-server -vconsole:info -vsyslog:off -vfile:off --remote=punix:/run/ovn/ovnnb"
    ):
        make.service(client)
        steps.wait_for("a queue", lambda: scrape(node1, 9410)["ovenbird_queue_depth"] > 0)
    steps.wait_for("its end", lambda: scrape(node1, 9410)["ovenbird_queue_depth"] == 0)


def test_a_move_is_counted_and_every_alert_and_panel_has_its_metric(
    cluster, make, client, node1, node2
):
    def moves():
        return scrape(node1, 9411)["ovenbird_egress_moves_total"]

    before = moves()
    make.assignable(node1)
    egress = make.egress_ip(free_address(cluster.families[0]))
    egress.wait_for_holders(node1)
    make.assignable(node2)
    cluster.label(node1.path, {ASSIGNABLE: None})
    egress.wait_for_holders(node2)
    steps.wait_for("the count", lambda: moves() == before + 1)

    expect_recorded(client, Target("10.244.200.1", 1, "UDP"), reason="no-route")
    served = {series.split("{")[0] for port in (9410, 9411) for series in scrape(node1, port)}
    rules = "".join(file.read_text() for file in (paths.CHART / "files").iterdir())
    assert set(re.findall(r"ovenbird_\w+", rules)) - served == {"ovenbird_operator_failures_total"}
