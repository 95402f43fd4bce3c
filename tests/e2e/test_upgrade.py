"""From the last release to the checkout, by the changelog's steps, under traffic.

The lab is upgraded once, and the tests look at the outcome in order.
"""

import json
import re
from contextlib import closing
from types import SimpleNamespace

import pytest

from harness import manual, policies, stored
from harness.central import Central, until
from harness.checks import expect_answers, expect_no_answer
from harness.cluster import NAMESPACE
from harness.egress import Watch, chatter, free_address
from harness.services import CLUSTER_IP, NODE_PORT
from harness.traffic import HARM, POLICY, Traffic
from harness.zone import Zone, port_name
from lab import images, paths, release, steps
from lab.cluster import chart, lifecycle

pytestmark = [pytest.mark.release, pytest.mark.long]


def upgrade(cluster, image):
    for block in manual.blocks(paths.CHECKOUT / "CHANGELOG.md"):
        # The lab's release sets image.tag, which the changelog says to change.
        manual.paste(
            block.script.replace("helm upgrade", f"helm upgrade --set image.tag={image.tag}")
        )
    lifecycle.wait_until_ready(cluster.options)


@pytest.fixture(scope="module")
def policy(make_for_module):
    """It comes before the pods, so it is in force once they run."""
    make_for_module.policy(POLICY)


@pytest.fixture(scope="module")
def workload(
    cluster, make_for_module, policy, service_of, client, near, far, node1, node2, outside, guests
):
    """Pods with a policy, a Service and an egress IP, and guests; and who talks to whom."""
    make, family, (red, blue) = make_for_module, cluster.families[0], guests
    make.assignable(node2)
    egress_ip = free_address(family)
    make.egress_ip(egress_ip, name="billing", role="billing").wait_for_holders(node2)
    billing, service = make.pod("billing", node1, labels={"role": "billing"}), service_of(far)
    expect_answers(billing, outside.world(family), outside, source=egress_ip)
    routes = [
        (client, near.targets(), near),
        (client, far.targets() + service.targets(CLUSTER_IP), far),
        (client, [target for each in cluster.families for target in outside.world(each)], outside),
        (billing, outside.world(family), outside),
        (outside, service.targets(NODE_PORT, via=node1), far),
        (node2, service.targets(CLUSTER_IP), far),
        (red, blue.targets(), blue),
    ]
    return SimpleNamespace(billing=billing, egress_ip=egress_ip, routes=routes)


@pytest.fixture(scope="module")
def upgraded(cluster, workload, pods, client, near, far, outside):
    image, kept = images.ovenbird(), [*pods.values(), workload.billing]
    for node in cluster.nodes:
        images.load(image, node.name)
    seen = SimpleNamespace(image=image, pods=kept, backup=Central(cluster).back_up()[0])
    seen.state = stored.state(cluster, kept)
    seen.names = stored.names(cluster, release.tree().folder / "bin/ovenbird")
    # This flag keeps the release's defaults too, so values that came later are missing.
    reuse = f"helm upgrade ovenbird charts/ovenbird -n {chart.NAMESPACE} --reuse-values"
    seen.with_reused_values = manual.paste(f"{reuse} --dry-run=server")
    with (
        Traffic(cluster, 0) as traffic,
        closing(Watch(outside)) as watch,
        chatter(workload.billing, cluster.families[0], seconds=900),
    ):
        traffic.converse_on(workload.routes)
        for node in cluster.nodes:
            traffic.guard(node)
        traffic.intrude(client, near, far)
        traffic.churn()
        traffic.wait_until_whole()
        upgrade(cluster, image)
        seen.state_after = stored.state(cluster, kept)
        traffic.wait_until_whole()
        watch.wait_for_more(workload.egress_ip)
        seen.sources = set(watch.sources())
    seen.traffic = traffic
    return seen


def test_everything_but_open_vswitch_runs_the_new_image(cluster, upgraded):
    running = {
        (pod["metadata"]["labels"]["app.kubernetes.io/component"], container["image"])
        for pod in cluster.api.items(f"/api/v1/namespaces/{chart.NAMESPACE}/pods")
        for container in pod["spec"]["containers"]
        if "deletionTimestamp" not in pod["metadata"]
    }
    assert {component for component, image in running if image != upgraded.image.name} == {"ovs"}
    assert len(running) == 5


def test_no_connection_breaks_and_nothing_leaks(request, upgraded, workload):
    counts = upgraded.traffic.counts
    figures = {"longest pause in s": round(upgraded.traffic.pause, 2), **counts}
    request.node.user_properties.append(("survival", json.dumps(figures, sort_keys=True)))
    assert counts["answers"] and counts["knocks"] and counts["addresses seen"]
    assert {harm: counts[harm] for harm in HARM} == dict.fromkeys(HARM, 0)
    assert upgraded.sources == {workload.egress_ip}


def test_new_connections_work(upgraded, workload):
    for route in workload.routes:
        expect_answers(*route)


def test_what_the_release_stored_is_unchanged(upgraded):
    assert {name: upgraded.state_after.get(name) for name in upgraded.state} == upgraded.state


def test_reused_values_get_the_new_defaults(upgraded):
    assert "--host-network-namespace=ovn-host-network" in upgraded.with_reused_values


def test_the_first_cluster_policy_holds_and_leaves_no_gap(
    cluster, make, upgraded, client, near, far
):
    """It moves the NetworkPolicy's ACLs, which the release made, to another tier."""
    subject, peer = (policies.namespace(NAMESPACE, name=name) for name in ("far", "near"))
    with Traffic(cluster, 0) as traffic:
        traffic.converse_on([(client, far.targets(), far)])
        for node in cluster.nodes:
            traffic.guard(node)
        traffic.intrude(client, near, far)
        traffic.wait_for_answers()
        make.create(policies.cnp("apart", subject, ingress=[policies.from_("Deny", peer)]))
        expect_no_answer(near, far.targets(), control=client)
        traffic.wait_for_answers()
    assert traffic.counts["knocks"]
    assert {harm: traffic.counts[harm] for harm in HARM} == dict.fromkeys(HARM, 0)


def test_flags_json_fields_and_metrics_keep_their_names(cluster, upgraded):
    assert {name.split()[0] for name in upgraded.names} == {"flag", "field", "metric"}
    assert upgraded.names - stored.names(cluster, paths.BUILD / "bin/ovenbird") == set()


def test_a_sandbox_that_the_release_made_is_removed_whole(cluster, upgraded, workload, node1):
    zone, pod = Zone(cluster, node1), workload.billing

    def traces():
        records = node1.run("sh", "-c", "cat /run/ovenbird/sandboxes/*")
        return [
            pod.metadata["uid"] in records,
            bool(
                zone.column("ovs", "Interface", "name", f"external_ids:iface-id={port_name(pod)}")
            ),
            bool(zone.column("nb", "Logical_Switch_Port", "name", f"name={port_name(pod)}")),
        ]

    assert all(traces())
    pod.delete()
    steps.wait_for("its record and ports to go", lambda: not any(traces()))


def test_a_backup_of_the_release_restores(central, upgraded, guests):
    (red, blue), nb = guests, central.client("nb")
    ports = ("--bare", "--columns=name,addresses", "list", "Logical_Switch_Port")
    # A chassis that has missed the end of a replaced member needs two probes to notice.
    until("every chassis to follow", lambda: nb("--wait=hv", "sync") == "")
    before = sorted(nb(*ports).split("\n\n"))
    nb("lsp-del", blue.port["id"])
    expect_no_answer(red, blue.targets(), control=(blue, blue.targets()))

    succeeded, log = central.run_backup_job(restore=upgraded.backup)
    assert succeeded, log
    assert sorted(nb(*ports).split("\n\n")) == before
    expect_answers(red, blue.targets(), blue, source=red)


def commands_of_the_release():
    """Those for helm and kubectl, with the lab's names. What would change the lab is a dry run."""
    for page in sorted(release.source().glob("docs/*.md")):
        script = "".join(block.script for block in manual.blocks(page))
        for line in re.sub(r"(?<=\|)\n|\\\n| +#.*", " ", script).splitlines():
            # A dry run makes no Job that has logs.
            if not line.startswith(("helm", "kubectl")) or "logs job/" in line:
                continue
            line = line.replace("worker1 worker2", "ovn-worker ovn-worker2")
            line = line.replace("NAME", "neutron" if "neutron" in page.name else "ovn")
            line = line.replace("charts/ovenbird", str(paths.CHART))
            line = line.replace("helm install", "helm upgrade --install")
            if line.startswith("helm uninstall"):
                line += " --dry-run"
            elif re.search(r"^helm| (create|apply|label|annotate|patch) ", line):
                line += " --dry-run=server"
            yield line.replace("kubectl ", "kubectl --namespace openstack ")


def test_the_commands_in_the_docs_of_the_release_work(upgraded):
    commands = list(commands_of_the_release())
    assert len(commands) > 10
    for command in commands:
        manual.paste(command, release.source())


def test_the_examples_and_values_of_the_release_are_accepted(upgraded):
    examples = release.source() / "examples"
    for example in examples.glob("*.yaml"):
        # Under other names, since some fields of the lab's resources cannot change.
        rename = r"sed 's/^  name: /&a-/'"
        manual.paste(f"{rename} {example} | kubectl create --dry-run=server --validate=strict -f -")
    # The schema refuses a value that the chart does not have.
    for values in (release.source() / "charts/ovenbird/values.yaml", *examples.glob("values/*")):
        manual.paste(f"helm template charts/ovenbird -f {values} --set apiServer=https://192.0.2.1")
