"""Real Neutron, with guests on its ports. The tests share one set of networks, and run in order."""

import hashlib
import hmac
import itertools
import select
import threading
import uuid

import pytest

from harness.central import CORE, JOBS, Central, condition, kubectl, until
from harness.checks import expect_answers, expect_no_answer
from harness.cloud import INSTANCE, Cloud, client, listener, sql, stand_in_nova
from harness.places import OTHER_PORT
from lab import openstack, steps
from lab.cluster import kube, netns, probe
from lab.openstack import keystone

pytestmark = pytest.mark.openstack


@pytest.fixture(scope="module", autouse=True)
def broker(cluster, outside):
    """Listens where the transport URL points, for as long as the module runs."""
    with listener(outside, cluster.families[0].outside, openstack.BROKER_PORT) as sock:
        yield sock


@pytest.mark.smoke
def test_guests_reach_each_other_across_the_router_while_a_rule_allows_it(cloud, guests):
    red, blue = guests
    expect_answers(red, blue.targets() + blue.targets(OTHER_PORT), blue, source=red)
    expect_answers(blue, red.targets(), red, source=blue)
    for guest in guests:
        path = f"ports/{guest.port['id']}"
        until(
            f"{guest} to be active",
            lambda p=path: cloud.request("GET", p)["port"]["status"] == "ACTIVE",
        )

    rules = cloud.request("GET", f"security-group-rules?port_range_min={OTHER_PORT}")
    client("security group rule delete " + " ".join(r["id"] for r in rules["security_group_rules"]))
    expect_no_answer(red, blue.targets(OTHER_PORT), control=blue)
    expect_answers(red, blue.targets(), blue, source=red)


@pytest.mark.smoke
def test_the_metadata_agent_signs_a_request_for_nova(cluster, cloud, guests, outside):
    def alive():
        agents = cloud.request("GET", "agents?binary=neutron-ovn-metadata-agent")["agents"]
        return {agent["host"] for agent in agents if agent["alive"]}

    until("the agents", lambda: alive() == {node.name for node in cluster.nodes})
    red, _ = guests
    node, network = red.node, red.port["network_id"]
    inside = ("ip", "netns", "exec", f"ovnmeta-{network}")
    until("the listener", lambda: "haproxy" in node.run(*inside, "ss", "-Hltnp", "sport = 80"))

    [pod] = [p for p in cloud.pods("metadata-agent") if p["spec"]["nodeName"] == node.name]
    state = f"/var/lib/kubelet/pods/{pod['metadata']['uid']}/volumes/kubernetes.io~empty-dir/state"
    ask = 'cd "$0" && curl -sSf -m 30 --unix-socket metadata_proxy "$@" http://localhost/latest'
    headers = f"-HX-OVN-Network-ID: {network}", f"-HX-Forwarded-For: {red.address(red.families[0])}"
    with stand_in_nova(outside, cluster.families[0].outside) as seen:
        assert node.run("sh", "-c", ask, state, *headers) == "/latest"
    secret = keystone.secret_value(cluster.api, "nova-metadata", "shared_secret")
    signature = hmac.new(secret.encode(), INSTANCE.encode(), hashlib.sha256).hexdigest()
    assert [(h["X-Instance-ID"], h["X-Instance-ID-Signature"]) for h in seen] == [
        (INSTANCE, signature)
    ]


def test_repair_mends_what_has_drifted(cluster, cloud, guests):
    red, blue = guests
    nb, stray = Central(cluster).client("nb"), f"neutron-{uuid.UUID(int=9)}"
    nb(
        "ls-add",
        stray,
        "--",
        "set",
        "Logical_Switch",
        stray,
        'external_ids:"neutron:network_name"=x',
    )
    nb("lsp-del", blue.port["id"])
    expect_no_answer(red, blue.targets(), control=(blue, blue.targets()))

    kubectl("delete", "job", "repair", "--ignore-not-found")
    kubectl("create", "job", "repair", "--from=cronjob/neutron-ovn-db-sync")
    until("the Job", lambda: cloud.api.get(f"{JOBS}/repair")["status"].get("conditions"), 300)
    assert not condition(cloud.api.get(f"{JOBS}/repair"), "Failed"), kubectl("logs", "job/repair")
    assert stray not in nb("ls-list")
    expect_answers(red, blue.targets(), blue, source=red)


def test_an_upgrade_with_a_new_password_keeps_the_api_answering(cluster, cloud, guests):
    """The lab's two tags hold the same Neutron, so the Jobs are real but find nothing to change."""
    if cloud.get()["spec"]["openStackRelease"] != "2025.1":
        pytest.skip("this lab has been upgraded")
    answers, phases, stop = [], [], threading.Event()

    def keep_asking():
        for _ in range(1200):
            try:
                answers.append(len(cloud.request("GET", "networks?fields=id")["networks"]))
            except (OSError, steps.Failure) as error:
                answers.append(error)
            if stop.wait(0.5):
                return

    def upgraded():
        status = cloud.get()["status"]
        phases.append(status.get("upgradePhase"))
        return status["installedRelease"] == "2025.2"

    # A second account, so that the old pods' password stays good until they have gone.
    password = openstack.password()
    sql(f"GRANT ALL ON neutron.* TO second IDENTIFIED BY '{password}' REQUIRE X509")
    asking = steps.Background(keep_asking)
    try:
        cloud.api.patch(
            cloud.path, {"spec": {"openStackRelease": "2025.2", "image": {"tag": "2025.2"}}}
        )
        until("the upgrade to begin", lambda: upgraded() or phases[-1])
        account = {"username": "second", "password": password}
        cloud.api.patch(f"{CORE}/secrets/neutron-database", {"stringData": account})
        until("the upgrade", upgraded, 600)
    finally:
        stop.set()
        asking.result()

    assert set(answers) == {2}
    assert [phase for phase, _ in itertools.groupby(filter(None, phases))] == [
        *("Expanding", "Migrating", "RollingUpdate", "Contracting")
    ]
    assert "(head)" in kubectl("logs", "job/neutron-db-migrate")
    openstack.wait_until_ready(cloud.api, cloud.path)
    running = [pod for pod in cloud.pods() if pod["status"]["phase"] == "Running"]
    assert [pod["spec"]["containers"][0]["image"] for pod in running] == [
        "localhost/neutron:2025.2"
    ] * 3
    assert (
        sql("SELECT DISTINCT user FROM information_schema.processlist WHERE db = 'neutron'")
        == "second"
    )
    red, blue = guests
    expect_answers(red, blue.targets(), blue, source=red)


def test_nothing_has_connected_to_the_broker(cloud, broker):
    assert not select.select([broker], [], [], 0)[0]
    # It could have.
    [pod] = filter(kube.is_ready, cloud.pods("api"))
    namespace = netns.of_pod(pod["spec"]["nodeName"], pod["metadata"]["uid"])
    probe.Connection(namespace, *broker.getsockname()[:2], "TCP", timeout=30).close()
    assert select.select([broker], [], [], 30)[0]


@pytest.mark.long
def test_deleting_the_resource_leaves_its_database(cluster, cloud, guests):
    before = cloud.get()
    cloud.api.delete(cloud.path)
    try:
        until("its pods to go", lambda: not cloud.pods())
        assert sql("SELECT name FROM neutron.networks ORDER BY name").split() == ["blue", "red"]
    finally:
        again = {key: before[key] for key in ("apiVersion", "kind", "spec")}
        again["metadata"] = {"name": before["metadata"]["name"]}
        until("room for it", lambda: cloud.api.create(cloud.path.rpartition("/")[0], again))
    later = Cloud(cluster)
    assert len(until("the API", lambda: later.request("GET", "networks"))["networks"]) == 2
