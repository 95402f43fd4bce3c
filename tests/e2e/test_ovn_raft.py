"""The central databases under faults. Each test leaves the lab's OVNCentral whole."""

import itertools
import re
import threading
import uuid

import pytest

from harness.central import kubectl, until
from lab import steps

pytestmark = pytest.mark.openstack


@pytest.fixture
def nb(central):
    client = central.client("nb")
    yield client
    central.wait_until_whole("nb")
    names = [name for name in switches(client) if name.startswith("raft-")]
    client("init", *(word for name in names for word in ("--", "ls-del", name)))


def switches(nb):
    return set(nb("--bare", "--columns=name", "list", "Logical_Switch").split())


def mark(nb):
    """Writes a row that every member then holds."""
    name = f"raft-{uuid.uuid4()}"
    nb("--wait=sb", "ls-add", name)
    return name


def held_by_each(central, name):
    def check():
        for remote in central.remotes("nb").split(","):
            member = central.client("nb", remotes=remote)
            assert name in member("--no-leader-only", "--timeout=3", "ls-list")
        return True

    return until(f"every member to serve {name}", check)


def test_killing_the_leader_loses_no_acknowledged_write(central, nb):
    acknowledged, done = [], threading.Event()

    def write(writer):
        for number in itertools.takewhile(lambda _: not done.is_set(), range(2000)):
            try:
                nb("--timeout=3", "--may-exist", "ls-add", name := f"raft-{writer}-{number}")
                acknowledged.append(name)
            except steps.Failure:
                pass  # it may or may not have been written

    def more_writes():
        wanted = len(acknowledged) + 20
        until("writes to go through", lambda: len(acknowledged) >= wanted)

    writers = [steps.Background(lambda n=n: write(n)) for n in range(2)]
    try:
        for _ in range(2):
            more_writes()
            leader = central.leader("nb")
            restarts = leader.pod()["status"]["containerStatuses"][0]["restartCount"]
            leader.kill_server()
            more_writes()
            until(
                "the member to start again",
                lambda m=leader, n=restarts: (
                    m.pod()["status"]["containerStatuses"][0]["restartCount"] > n
                ),
            )
            until("it to rejoin", lambda m=leader: "Leader: unknown" not in m.status())
    finally:
        done.set()
        for writer in writers:
            writer.result()
    assert set(acknowledged) <= switches(nb)


@pytest.mark.smoke
def test_the_first_member_loses_its_volume_and_joins_again(central, nb):
    name, cluster_id = mark(nb), central.wait_until_whole("nb")
    repairs = len(central.events("RaftMemberRemoved"))
    central.members("nb")[0].lose_volume()
    # This also shows that the old id is gone.
    assert central.wait_until_whole("nb") == cluster_id
    held_by_each(central, name)
    until("the Event", lambda: len(central.events("RaftMemberRemoved")) > repairs)
    assert any("ovn-nb-0 has lost its data" in each for each in central.events("RaftMemberRemoved"))


def test_the_election_timer_changes_while_the_cluster_runs(central):
    members = central.members("sb")
    before = [member.pod()["status"]["containerStatuses"] for member in members]
    for timer in (5000, 1000):
        central.change({"southbound": {"electionTimerMs": timer}})
        until(
            "the timer",
            lambda t=timer: all(f"Election timer: {t}\n" in m.status() for m in members),
        )
        until(
            "the status",
            lambda t=timer: central.get()["status"]["southbound"]["electionTimerMs"] == t,
        )
    assert [member.pod()["status"]["containerStatuses"] for member in members] == before


def test_a_damaged_file_is_kept_and_a_torn_one_is_used(central, nb):
    name, cluster_id = mark(nb), central.wait_until_whole("nb")
    for _ in range(3):
        mark(nb)
    damaged, torn = central.members("nb")[1], central.members("sb")[1]
    torn_id = torn.status().split("Server ID: ")[1][:4]
    # One byte of the record that holds the row, which is not the last. Then the server dies as
    # in a power cut, so that it cannot write the file anew.
    offset = damaged.on_volume(f"grep -abo {name} {damaged.file}").split(":")[0]
    damaged.on_volume(f"printf X | dd of={damaged.file} bs=1 seek={offset} conv=notrunc")
    damaged.kill_server()
    torn.kill_server()
    torn.on_volume(f"printf 'OVSDB CLUSTER 99 %040d\\n{{\"te' 0 >>{torn.file}")

    until("the file to be set aside", lambda: damaged.on_volume(f"ls {damaged.file}.damaged-*"))
    assert central.wait_until_whole("nb") == cluster_id
    held_by_each(central, name)
    until("the torn file to be read", lambda: "offset" in torn.log())
    central.wait_until_whole("sb")
    assert f"Server ID: {torn_id}" in torn.status()


@pytest.mark.long
@pytest.mark.parametrize("is_joining", [False, True])
def test_the_last_good_copy_becomes_the_cluster(central, nb, is_joining):
    name = mark(nb)
    held_by_each(central, name)
    survivor = central.leader("nb")
    lost = [member for member in central.members("nb") if member.name != survivor.name]
    for member in lost:
        member.on_volume(f"rm {member.file}")
    if is_joining:
        # As when the survivor invites it in the moment before it finds that it no longer leads.
        own, other = (
            re.findall(r"Address: (.*)", each.status())[0] for each in (lost[0], survivor)
        )
        join = f"ovsdb-tool join-cluster {lost[0].file} OVN_Northbound {own} {other}"
        lost[0].on_volume(f"rm -f .*~lock~; {join}; chown 42424 *.db .*~lock~")
    # What a power cut leaves at the end of a file must not stand in the way.
    survivor.on_volume(f"printf 'OVSDB CLUSTER 99 %040d\\n{{' 0 >>{survivor.file}")
    steps.parallel(*(member.restart for member in lost))

    until("the survivor's file to be kept", lambda: survivor.on_volume("ls *.superseded-*"))
    central.wait_until_whole("nb")
    held_by_each(central, name)
    # northd was not restarted, and has to accept the new cluster.
    until("northd to follow", lambda: mark(nb))
    until("the Event", lambda: central.events("RaftClusterRefounded"))
    survivor.on_volume("rm *.superseded-*")


def test_leave_to_found_a_cluster_is_used_up_by_a_peer_that_has_data(central, nb):
    """Were it kept, the member would found a second cluster as soon as that peer was silent."""
    name = mark(nb)
    held_by_each(central, name)
    cluster_id = central.wait_until_whole("nb")
    lost, paused, _ = central.members("nb")
    paused.kill_server("STOP")
    try:
        lost.on_volume(f"rm {lost.file}")
        lost.restart()
        kubectl("annotate", "pod", lost.name, "ovenbird.io/found-cluster=true")
        until("the Event", lambda: central.events("RaftFoundingRefused"))
        until("the annotation to go", lambda: "found-cluster" not in str(lost.pod()["metadata"]))
    finally:
        paused.kill_server("CONT")
    assert central.wait_until_whole("nb") == cluster_id
    held_by_each(central, name)
