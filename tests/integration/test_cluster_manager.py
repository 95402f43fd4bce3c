"""`ovenbird cluster-manager` on a real API server, with the chart's flags and only its rights."""

import json
import signal

import pytest
from manager_rig import ID, NAME, NODES, SUBNETS, TRANSIT, empty_cluster, install_manager, leads
from rig import NAMESPACE, eventually

TWO_SUBNETS = "--cluster-subnets=10.244.0.0/23/24"


def holding(node_id, subnet):
    return {
        ID: str(node_id),
        SUBNETS: json.dumps({"default": [subnet]}),
        TRANSIT: json.dumps({"ipv4": f"100.88.0.{node_id}/16"}),
    }


@pytest.fixture(scope="module")
def command(api):
    return install_manager(api)


@pytest.fixture
def cluster(api, command, tmp_path):
    with empty_cluster(api, command, tmp_path) as made:
        yield made


def test_each_node_gets_an_id_and_a_subnet_of_each_family(cluster):
    cluster.add("early")
    manager = cluster.leader("--cluster-subnets=10.244.0.0/16/24,fd00:10:244::/48/64")
    assert cluster.allocation("early") == (
        2,
        ["10.244.0.0/24", "fd00:10:244::/64"],
        {"ipv4": "100.88.0.2/16", "ipv6": "fd97::2/64"},
    )
    assert cluster.join("late") == (
        3,
        ["10.244.1.0/24", "fd00:10:244:1::/64"],
        {"ipv4": "100.88.0.3/16", "ipv6": "fd97::3/64"},
    )
    eventually(lambda: cluster.readiness(manager).startswith("200"))
    assert "forbidden" not in manager.log()


def test_nodes_that_join_together_share_nothing(cluster):
    cluster.leader()
    names = [f"node-{number}" for number in range(50)]
    for name in names:
        cluster.add(name)
    allocations = [cluster.allocation(name) for name in names]
    for part in zip(*allocations, strict=True):
        assert len(set(map(str, part))) == len(names)


def test_what_nodes_have_is_adopted_before_anything_is_handed_out(cluster):
    cluster.add("a-new")
    cluster.add("b-old", holding(2, "10.244.0.0/24"))
    cluster.add("c-half", {SUBNETS: '{"default":"10.244.1.0/24"}'})
    cluster.leader()
    assert cluster.allocation("a-new")[:2] == (3, ["10.244.2.0/24"])
    assert cluster.allocation("c-half")[:2] == (4, ["10.244.1.0/24"])
    assert cluster.annotations("b-old") == holding(2, "10.244.0.0/24")


def test_a_restart_writes_to_no_node(cluster):
    first = cluster.leader()
    before = [cluster.join(name) for name in ("a", "b")]
    first.process.terminate()
    assert first.status() == 0
    writes = cluster.writes()
    cluster.leader()
    # Nodes are written in the order of their names, so any write to the others came before.
    cluster.join("z")
    assert cluster.writes() == writes + 1
    assert [cluster.allocation(name) for name in ("a", "b")] == before


def test_a_removed_annotation_comes_back(cluster):
    cluster.leader()
    before = cluster.join("a")
    removal = {"metadata": {"annotations": {ID: None, SUBNETS: None}}}
    cluster.api.call("PATCH", f"{NODES}/a", removal)
    assert cluster.allocation("a") == before


def test_exhaustion_is_an_event_and_a_deleted_nodes_subnet_ends_it(cluster):
    cluster.leader(TWO_SUBNETS)
    _, freed, _ = cluster.join("a")
    cluster.join("b")
    cluster.add("c")
    event = cluster.event("c")
    assert (event["type"], event["reason"]) == ("Warning", "AddressesExhausted")
    assert "add a range to --cluster-subnets" in event["message"]
    assert cluster.annotations("c") == {}
    cluster.delete("a")
    assert cluster.allocation("c")[1] == freed


def test_a_deleted_nodes_id_is_used_again_once_ids_run_out(cluster):
    cluster.leader("--gateway-v4-join-subnet=100.64.0.0/29")
    assert [cluster.join(name)[0] for name in "abcde"] == [2, 3, 4, 5, 6]
    cluster.add("f")
    assert "all 5 node ids are taken" in cluster.event("f")["message"]
    cluster.delete("c")
    assert cluster.allocation("f")[0] == 4


def test_a_node_deleted_while_no_manager_ran_is_freed_too(cluster):
    first = cluster.leader(TWO_SUBNETS)
    cluster.join("a")
    _, freed, _ = cluster.join("b")
    first.process.terminate()
    assert first.status() == 0
    cluster.delete("b")
    cluster.leader(TWO_SUBNETS)
    assert cluster.join("c")[1] == freed


def test_a_malformed_node_gets_an_event_and_is_skipped_alone(cluster):
    cluster.add("bad", {SUBNETS: "{"})
    cluster.leader()
    assert cluster.event("bad")["reason"] == "MalformedAnnotation"
    assert cluster.join("good")[1] == ["10.244.0.0/24"]
    assert cluster.annotations("bad") == {SUBNETS: "{"}


def test_network_unavailable_is_cleared_once_the_node_is_ready(cluster):
    def conditions(name):
        found = cluster.api.call("GET", f"{NODES}/{name}")["status"]["conditions"]
        return {each["type"]: each["status"] for each in found}

    def report(name, ready):
        listed = [
            {"type": "NetworkUnavailable", "status": "True"},
            {"type": "Ready", "status": ready},
        ]
        cluster.api.call("PATCH", f"{NODES}/{name}/status", {"status": {"conditions": listed}})

    cluster.leader()
    with_agent = {"k8s.ovn.org/node-chassis-id": "chassis"}
    for name, annotations, ready in (
        ("a-without-agent", None, "True"),
        ("b-not-ready", with_agent, "False"),
        ("c-ready", with_agent, "True"),
    ):
        cluster.add(name, annotations)
        cluster.allocation(name)
        report(name, ready)
    eventually(lambda: conditions("c-ready") == {"NetworkUnavailable": "False", "Ready": "True"})
    for name in ("a-without-agent", "b-not-ready"):
        assert conditions(name)["NetworkUnavailable"] == "True"


def test_it_has_a_second_replica_only_where_there_is_a_second_node(cluster):
    def has_replicas(count):
        path = f"/apis/apps/v1/namespaces/{NAMESPACE}/deployments/{NAME}"
        return lambda: cluster.api.call("GET", path)["spec"]["replicas"] == count

    cluster.leader()
    for name in ("a", "b", "c"):
        cluster.join(name)
    eventually(has_replicas(2))
    for name in ("b", "c"):
        cluster.delete(name)
    eventually(has_replicas(1))


def test_a_leader_that_is_told_to_stop_hands_over(cluster):
    """The term is longer than the tests' patience, so the Lease has to be given up, not lost."""
    first = cluster.leader("--lease-duration=3600")
    cluster.join("a")
    reads = cluster.count("get", "leases")
    second = cluster.start("--lease-duration=6")
    second.until(lambda: cluster.count("get", "leases") >= reads + 2)
    eventually(lambda: cluster.readiness(second).startswith("200"))
    assert not leads(second)
    first.process.terminate()
    assert first.status() == 0
    assert cluster.join("b")[:2] == (3, ["10.244.1.0/24"])
    assert cluster.lease()["leaseTransitions"] == 1


def test_a_leader_that_hangs_is_replaced_and_writes_nothing_when_it_wakes(cluster):
    first = cluster.leader("--lease-duration=6")
    cluster.join("a")
    holder = cluster.lease()["holderIdentity"]
    second = cluster.start("--lease-duration=6")
    first.process.send_signal(signal.SIGSTOP)
    assert cluster.join("b")[:2] == (3, ["10.244.1.0/24"])
    assert leads(second)
    assert cluster.lease()["holderIdentity"] != holder

    writes = cluster.writes()
    first.process.send_signal(signal.SIGCONT)
    assert first.status() == 1
    assert "lost the Lease" in first.log()
    assert cluster.writes() == writes


def test_without_rights_it_says_so_and_is_not_ready(cluster):
    manager = cluster.start(f"--kubeconfig={cluster.api.kubeconfig('alice', 'alice-token')}")
    manager.until(lambda: cluster.readiness(manager).startswith("503"))
    assert 'User "alice" cannot get resource "leases"' in cluster.readiness(manager)
    assert "alice-token" not in manager.log()
