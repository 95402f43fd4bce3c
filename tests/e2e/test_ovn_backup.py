"""Backups, and the documented ways back from them."""

import re

import pytest

from harness import bucket
from harness.central import CORE, condition, kubectl, until
from lab import steps

pytestmark = pytest.mark.openstack


def test_a_backup_restores_and_old_ones_go(central):
    nb = central.client("nb")
    nb("--may-exist", "ls-add", "before", "--", "--if-exists", "ls-del", "after")
    name, _ = central.back_up()
    aged = "touch -d '15 days ago' nb-1.backup; touch -d '13 days ago' nb-2.backup"
    central.on_volume("backup", f"{aged}; head -c -9 {name} >nb-3.backup")
    nb("ls-del", "before", "--", "ls-add", "after")

    succeeded, log = central.run_backup_job(restore="nb-3.backup")
    assert not succeeded
    assert "nb-3.backup is damaged" in log
    until(
        "the condition",
        lambda: condition(central.get(), "BackupReady")["reason"] == "BackupJobFailed",
    )
    assert "(after)" in nb("ls-list")

    succeeded, log = central.run_backup_job(restore=name)
    assert succeeded, log
    assert "(before)" in nb("--wait=sb", "sync", "--", "ls-list")
    assert "(after)" not in nb("ls-list")
    # What the restore replaced is in a backup of its own.
    [replaced] = re.findall(r"wrote (nb-\S+)", log)
    central.on_volume("backup", f"grep -q '\"after\"' {replaced}")

    central.back_up()
    assert {"nb-1.backup", "nb-2.backup"} & set(central.on_volume("backup", "ls").split()) == {
        "nb-2.backup"
    }
    central.on_volume("backup", "rm ./*.backup")
    nb("ls-del", "before")


@pytest.mark.parametrize("restores", [False, True])
def test_a_job_waits_for_a_leader(central, restores):
    name = central.back_up()[0] if restores else ""
    step = "reading the schema" if restores else "the backup"
    stopped = central.members("nb")[1:]
    kubectl("delete", "job", "ovn-by-hand", "--ignore-not-found", "--cascade=foreground")
    try:
        for member in stopped:
            member.kill_server("STOP")
        until("the election", lambda: "Role: candidate" in central.members("nb")[0].status())
        job = steps.Background(lambda: central.run_backup_job(restore=name))
        until(
            "the Job to wait",
            lambda: f"{step} of OVN_Northbound waits" in kubectl("logs", "job/ovn-by-hand"),
        )
    finally:
        for member in stopped:
            member.kill_server("CONT")
    succeeded, log = job.result()
    assert succeeded, log
    central.on_volume("backup", "rm ./*.backup")


@pytest.fixture
def s3(cluster, central, tmp_path):
    with bucket.S3Server(tmp_path, cluster.families[0]).running() as server:
        keys = {"access-key-id": bucket.ACCESS_KEY, "secret-access-key": bucket.SECRET_KEY}
        secret = {
            "metadata": {"name": "s3"},
            "stringData": keys | {"ca.crt": server.authority.read_text()},
        }
        block = {"bucket": bucket.BUCKET, "prefix": "site $(a)", "endpoint": server.endpoint}
        try:
            central.api.create(f"{CORE}/secrets", secret)
            central.change({"backup": {"s3": block | {"credentialsSecretRef": {"name": "s3"}}}})
            central.wait_until_ready()
            yield server
        finally:
            central.change({"backup": None})
            central.api.delete(f"{CORE}/secrets/s3")


@pytest.mark.long
def test_everything_is_lost_but_the_bucket(central, s3):
    nb = central.client("nb")
    nb("--may-exist", "ls-add", "precious")
    name, log = central.back_up()
    assert f"site $(a)/{name}" in s3.request("GET", bucket.BUCKET)
    assert bucket.SECRET_KEY not in log

    central.on_volume("backup", "rm ./*.backup")
    members = central.members("nb")
    for member in members:
        member.on_volume(f"rm {member.file}")
    steps.parallel(*(member.restart for member in members))
    for member in members:
        until("the member to wait", lambda m=member: "this member is empty" in m.log())
    until(
        "the operator to see it", lambda: not central.get()["status"]["northbound"]["readyReplicas"]
    )
    assert central.get()["status"]["northbound"]["founded"]
    assert not any("founding" in member.log() for member in members)

    kubectl("annotate", "pod", members[1].name, "ovenbird.io/found-cluster=true")
    central.wait_until_whole("nb")
    assert "precious" not in nb("ls-list")
    succeeded, log = central.run_backup_job(restore=name)
    assert succeeded, log
    assert "(precious)" in nb("--timeout=90", "--wait=sb", "sync", "--", "ls-list")
    assert "ovenbird.io/found-cluster" not in members[1].pod()["metadata"].get("annotations", {})
    nb("ls-del", "precious")
