"""The CNI specification, with the test as the runtime."""

import json
import socket
from contextlib import closing
from functools import partial

import pytest

from harness.checks import eventually, expect_answers, expect_no_answer
from harness.places import PORT, Target
from harness.runtime import call, network
from harness.zone import port_name
from lab import steps
from lab.cluster import netns

pytestmark = [pytest.mark.ovenbird, pytest.mark.once]


@pytest.mark.parametrize("version", ["0.4.0", "1.0.0", "1.1.0"])
def test_add_check_del(sandbox, zone1, far, version):
    assert version in call(zone1.node, "VERSION", network(version)).body["supportedVersions"]
    before = zone1.footprint()
    box = sandbox().add(version)

    # No second try: the port works by the time that ADD returns.
    for target in far.targets():
        answer = box.ask(target)
        assert (answer.who, answer.source) == (far.name, box.address(target.family))
    assert box.result["cniVersion"] == version
    for ip in box.result["ips"]:
        assert ("version" in ip) == (version == "0.4.0")
        assert box.result["interfaces"][ip["interface"]]["sandbox"] == box.path
    assert box.check().code == 0

    for _ in range(2):
        assert box.call("DEL", network(version)).code == 0
        assert box.links() == ["lo"]
        assert zone1.footprint() == before
    assert box.check().code == 3


def test_addresses_are_published_on_the_pod(sandbox):
    box = sandbox().add()

    def published(_):
        annotations = box.pod.get()["metadata"].get("annotations", {})
        assert "k8s.ovn.org/pod-networks" in annotations
        return json.loads(annotations["k8s.ovn.org/pod-networks"])["default"]

    found = eventually(published)
    assert found["ip_addresses"] == [ip["address"] for ip in box.result["ips"]]
    octets = socket.inet_aton(found["ip_addresses"][0].partition("/")[0]).hex(":")
    assert found["mac_address"] == f"0a:58:{octets}" == box.result["interfaces"][1]["mac"]


def test_check_names_what_is_lost(sandbox):
    box = sandbox().add()
    box.ip("route", "delete", "default")
    assert "route to 0.0.0.0/0" in box.check().body["msg"]
    box.ip("address", "flush", "dev", "eth0")
    assert "lost the address" in box.check().body["msg"]


def test_the_same_container_can_be_added_again_at_once(sandbox, client):
    box = sandbox().add()
    for _ in range(10):
        assert box.call("DEL").code == 0
        assert client.ask(box.add().targets()[0]).who == box.name


def test_it_can_be_added_again_before_open_vswitch_has_seen_it_go(sandbox, zone1, client):
    def has_work():
        asked, done = zone1.ctl("ovs", "get", "Open_vSwitch", ".", "next_cfg", "cur_cfg").split()
        return asked != done or f"sandbox={box.name}" in zone1.ctl("ovs", "list", "Interface")

    box = sandbox().add()
    with zone1.paused("ovs-vswitchd"):
        assert box.call("DEL").code == 0
        again = steps.Background(box.add)
        steps.wait_for("the ADD to wait for it", has_work, 30)
    assert client.ask(again.result().targets()[0]).who == box.name


def test_a_late_del_spares_the_new_sandbox(sandbox, far):
    old = sandbox().add()
    new = sandbox(old.pod).add()
    assert new.result["ips"] == old.result["ips"]
    assert old.links() == ["lo"]
    assert old.call("DEL").code == 0
    assert new.check().code == 0
    expect_answers(far, new.targets(), new)


def test_gc_removes_only_what_is_not_listed(sandbox, zone1, client):
    kept, stale = sandbox().add(), sandbox().add()
    valid = {"cni.dev/valid-attachments": [{"containerID": kept.name, "ifname": "eth0"}]}
    assert call(zone1.node, "GC", network(**valid)).code == 0
    assert stale.links() == ["lo"]
    expect_answers(client, kept.targets(), kept)


def test_a_sandbox_that_vanishes_without_del_is_forgotten(sandbox, zone1, client):
    before = zone1.footprint()
    box = sandbox().add()
    box.close()
    zone1.node.run("ip", "netns", "delete", box.name)
    steps.wait_for("the port to go", lambda: zone1.footprint() == before, 30)


def test_bad_calls_get_the_specifications_errors_and_change_nothing(sandbox, zone1, client):
    running, box = sandbox().add(), sandbox()
    before = zone1.footprint()
    for code, reply in [
        (1, box.call("ADD", network("0.2.0"))),
        (6, box.call("ADD", "{")),
        (6, box.call("ADD", json.dumps(network(padding="x" * 2**20)))),
        (7, box.call("ADD", network(name=""))),
        (4, box.call("ADD", containerid="")),
        (4, box.call("ADD", netns="/run/netns/absent")),
        (4, box.call("ADD", netns="/etc/hosts")),
        (4, box.call("ADD", netns="/proc/1/ns/net", ifname="eth7")),
        (4, box.call("ADD", ifname="lo")),
        (4, running.call("ADD")),
        (4, running.call("ADD", ifname="eth1")),
    ]:
        assert (reply.code, bool(reply.body["msg"])) == (code, True), reply
    assert zone1.footprint() == before
    assert running.check().code == 0


@pytest.mark.long
def test_a_port_that_never_binds_names_the_stage_and_a_retry_works(sandbox, zone1, far):
    box, before = sandbox(), zone1.footprint()
    with zone1.paused("ovn-controller"):
        reply = box.call("ADD")
        assert reply.code == 11
        assert f"ovn-controller has not bound the port {port_name(box.pod)}" in reply.body["msg"]
        assert box.links() == ["lo"]
        assert zone1.footprint() == before
    expect_answers(far, box.add().targets(), box)


def test_no_address_is_given_twice_across_a_crash(sandbox, zone1, client, near):
    boxes = [sandbox() for _ in range(12)]
    before = zone1.veths()
    calls = [steps.Background(partial(box.call, "ADD")) for box in boxes[:6]]
    with zone1.paused("ovn-controller"):  # so that the crash finds some calls half done
        calls += [steps.Background(partial(box.call, "ADD")) for box in boxes[6:]]
        steps.wait_for("the calls to begin", lambda: len(zone1.veths() - before) == len(boxes), 30)
        zone1.kill("ovenbird node")
    replies = [each.result() for each in calls]
    assert any(reply.code == 11 for reply in replies)
    zone1.wait_until_ready()

    boxes += [sandbox().add() for _ in range(3)]
    for box, reply in zip(boxes, replies, strict=False):
        if reply.code == 0:
            box.result = reply.body
            box.serve()
        else:
            assert box.call("DEL").code == 0
            box.add()
    addresses = [place.address(f) for place in (*boxes, client, near) for f in client.families]
    assert len(set(addresses)) == len(addresses)
    for box in boxes:
        assert {client.ask(target).who for target in box.targets()} == {box.name}
    zone1.replace_pod("node")


def test_a_pod_cannot_send_from_another_address(sandbox, near, node1, family):
    box = sandbox().add()
    for victim in (near, node1):
        box.ask(Target(victim.address(family), PORT, "UDP"))
    forged = box.address(family).rpartition(":" if family.version == 6 else ".")
    forged = f"{forged[0]}{forged[1]}254"
    box.ip("address", "add", forged, "dev", "eth0")
    kind = socket.AF_INET6 if family.version == 6 else socket.AF_INET

    for victim in (near, node1):
        with closing(netns.open_socket(victim.namespace, kind, socket.SOCK_DGRAM)) as listener:
            listener.bind((victim.address(family), 0))
            listener.settimeout(30)
            where = (box.namespace, *listener.getsockname()[:2], socket.SOCK_DGRAM, 5)
            # The honest packet comes last, so the first to arrive shows whether a forged one did.
            for source in (forged, forged, forged, box.address(family)):
                with closing(netns.connect(*where, source)) as sender:
                    sender.send(b"hello")
            assert listener.recvfrom(100)[1][0] == box.address(family)


def test_the_host_takes_nothing_from_a_veth_directly(sandbox, zone1, node1, client):
    """In user space the kernel sees a pod's frames too, which must not be a way around OVN."""
    box = sandbox().add()
    expect_answers(box, node1.targets(), node1)
    host_end = box.result["interfaces"][0]
    for ip in box.result["ips"]:
        box.ip("neighbor", "replace", ip["gateway"], "lladdr", host_end["mac"], "dev", "eth0")
    expect_no_answer(box, node1.targets(), control=client)
