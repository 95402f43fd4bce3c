"""A Neutron's schema, and its upgrade from one release to the next."""

import pytest
from neutron_rig import DEPLOYMENTS, NET, REPOSITORY, WORKERS, container_of, release

PHASES = {"net-db-expand", "net-db-migrate", "net-db-contract"}


def tag_of(workload):
    return container_of(workload)["image"].removeprefix(f"{REPOSITORY}:")


def running(cloud):
    return {tag_of(cloud.get("deployments", name)) for name in DEPLOYMENTS}


def progress(cloud):
    status = cloud.status()
    return [status.get(key) for key in ("installedRelease", "targetRelease", "upgradePhase")]


def uid(cloud, job):
    return (cloud.find("jobs", job) or {}).get("metadata", {}).get("uid")


def expand(cloud):
    """Takes an upgrade that has begun to its rolling update."""
    for job, reason in (("expand", "ExpandInProgress"), ("migrate", "MigrateInProgress")):
        cloud.expect("DatabaseReady", reason, f"net-db-{job} is at work")
        cloud.until(lambda job=job: not cloud.get("jobs", f"net-db-{job}")["status"])
        cloud.end_job(f"net-db-{job}")
    cloud.expect("DatabaseReady", "UpgradeRollingUpdate")


def test_db_sync_runs_for_another_image_or_database_and_again_after_a_failure(cloud):
    def next_job(before):
        cloud.until(lambda: uid(cloud, "net-db-sync") not in (None, before))
        cloud.expect("DatabaseReady", "DBSyncInProgress")

    cloud.begin()
    cloud.end_job("net-db-sync", succeeded=False)
    cloud.expect("DatabaseReady", "DBSyncFailed", "job/net-db-sync")
    assert cloud.event("DBSyncFailed")["type"] == "Warning"
    assert not cloud.names("deployments")
    cloud.delete("jobs", "net-db-sync")
    cloud.expect("DatabaseReady", "DBSyncInProgress")
    failed = uid(cloud, "net-db-sync")
    cloud.end_job("net-db-sync", succeeded=False, at="2000-01-01T00:00:00Z")
    next_job(failed)
    cloud.end_job("net-db-sync")
    cloud.expect("DatabaseReady", "DatabaseSynced")

    for change in (release("2025.1", "2025.1-p1"), {"database": {"database": "other"}}):
        before, pods = uid(cloud, "net-db-sync"), cloud.get("deployments", "net")["spec"]
        cloud.change(**change)
        next_job(before)
        assert cloud.get("deployments", "net")["spec"] == pods
        cloud.end_job("net-db-sync")
        cloud.expect("DatabaseReady", "DatabaseSynced")
    assert running(cloud) == {"2025.1-p1"}
    assert cloud.status()["syncedDatabase"] == "sql.test:3306/other"

    # A Job that is deleted runs again, though not beside its own last pod, and holds nothing up.
    cloud.add_running_pod("last", cloud.get("jobs", "net-db-sync"))
    cloud.change(region="one")
    cloud.delete("jobs", "net-db-sync")
    cloud.expect("DatabaseReady", "DBSyncInProgress", "waits for the pod last")
    cloud.change(region="two")
    assert "region_name = two" in cloud.config()["neutron.conf"]
    assert not cloud.names("jobs")
    cloud.delete("pods", "last")
    cloud.get("jobs", "net-db-sync")


def test_an_upgrade_goes_on_after_the_operator_is_killed_in_each_phase(cloud):
    def job_phase(phase, word, arguments):
        name = f"net-db-{word.lower()}"
        cloud.expect("DatabaseReady", f"{word}InProgress", f"{name} is at work")
        assert progress(cloud) == ["2025.1", "2025.2", phase]
        job = cloud.get("jobs", name)
        assert (tag_of(job), container_of(job)["command"][5:]) == ("2025.2", arguments)
        cloud.kill()
        cloud.end_job(name)
        cloud.start()
        return {name: job["metadata"]["uid"]}

    def cron():
        job = cloud.get("cronjobs", "net-ovn-db-sync")
        return tag_of(job), job["spec"]["suspend"]

    cloud.ready({"ovnDBSync": {}})
    cloud.add_running_pod("old", cloud.get("deployments", WORKERS[0]))
    cloud.change(**release("2025.2"))
    jobs = job_phase("Expanding", "Expand", ["upgrade", "--expand"])
    assert running(cloud) == {"2025.1"}
    assert cron() == ("2025.1", True)
    jobs |= job_phase("Migrating", "Migrate", ["current"])

    cloud.expect("DatabaseReady", "UpgradeRollingUpdate")
    assert running(cloud) == {"2025.2"}
    cloud.kill()
    cloud.roll_out("deployments", "net")
    cloud.roll_out("deployments", WORKERS[0])
    cloud.start()
    cloud.expect("DeploymentReady", "DeploymentReady")
    cloud.expect("WorkersReady", "WaitingForWorkers")
    assert progress(cloud)[2] == "RollingUpdate"
    cloud.api.call("DELETE", cloud.path("pods", "old"))
    cloud.roll_out("deployments", WORKERS[1])
    cloud.expect("Ready", "NotAllReady", "waits for the pod old")
    assert not cloud.find("jobs", "net-db-contract")
    cloud.delete("pods", "old")

    jobs |= job_phase("Contracting", "Contract", ["upgrade", "--contract"])
    cloud.expect("Ready", "AllReady")
    assert progress(cloud) == ["2025.2", None, None]
    assert cloud.status()["installedImage"] == f"{REPOSITORY}:2025.2"
    assert {name: uid(cloud, name) for name in PHASES} == jobs
    cloud.until(lambda: cron() == ("2025.2", False))
    cloud.event("UpgradeComplete")

    # The next upgrade does not take those Jobs for its own.
    cloud.change(**release("2026.1"))
    expand(cloud)
    assert tag_of(cloud.get("jobs", "net-db-migrate")) == "2026.1"
    for reason in ("UpgradeInitiated", "ExpandComplete", "MigrateComplete"):
        assert cloud.event(reason)["type"] == "Normal"


def test_what_is_not_an_upgrade_to_the_next_release_is_refused(cloud):
    cloud.deploy(release("2025.2", "one"))
    for spec, reason, words in [
        (release("2025.1"), "DowngradeNotSupported", "2025.2"),
        (release("2026.2"), "UpgradePathInvalid", "2026.1 first"),
        (release("2026.1", "2026.2"), "ImageReleaseMismatch", "tag 2026.2"),
        (release("2025.2", "2026.1-p1"), "ImageReleaseMismatch", "tag 2026.1-p1"),
        (release("2026.1", "one"), "ImageReleaseMismatch", "still that of 2025.2"),
    ]:
        cloud.change(**spec)
        cloud.expect("DatabaseReady", reason, words)
        assert cloud.event(reason)["type"] == "Warning"
        assert progress(cloud) == ["2025.2", None, None]
    cloud.set_status(*NET, installedRelease="epoxy")
    cloud.expect("DatabaseReady", "VersionParseError", "epoxy")
    assert (running(cloud), cloud.names("jobs")) == ({"one"}, {"net-db-sync"})


@pytest.mark.parametrize("phase", ["Expanding", "Contracting"])
def test_setting_the_release_back_aborts(cloud, phase):
    cloud.deploy(release("2025.1", "one"))
    synced = uid(cloud, "net-db-sync")
    cloud.change(**release("2025.2", "two"))
    if phase == "Expanding":
        cloud.end_job("net-db-expand", succeeded=False)
        cloud.expect("DatabaseReady", "ExpandFailed", "job/net-db-expand")
    else:
        expand(cloud)
        cloud.change(**release("2025.2", "two-p1"))  # Another image has to expand too.
        expand(cloud)
        assert tag_of(cloud.get("jobs", "net-db-expand")) == "two-p1"
        cloud.roll_out_all()
        cloud.end_job("net-db-contract", succeeded=False)
        cloud.expect("DatabaseReady", "ContractFailed", "job/net-db-contract")

    cloud.change(openStackRelease="2026.1")
    cloud.expect("DatabaseReady", "UpgradeTargetChanged", "2025.2")
    # The new image must not be taken for a patch of the old release.
    cloud.change(openStackRelease="2025.1")
    cloud.expect("DatabaseReady", "ImageReleaseMismatch", f"back to {REPOSITORY}:one")
    assert progress(cloud) == ["2025.1", "2025.2", phase]

    cloud.change(**release("2025.1", "one"))
    cloud.expect("DatabaseReady", "DatabaseSynced")
    assert progress(cloud) == ["2025.1", None, None]
    assert (running(cloud), cloud.names("jobs")) == ({"one"}, {"net-db-sync"})
    assert uid(cloud, "net-db-sync") == synced
    cloud.event("UpgradeAborted")
