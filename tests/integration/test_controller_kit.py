"""What every operator does, shown on the OVN operator."""

import json
import signal
from functools import partial

import pytest
from operator_rig import encoded, pod_of, ready_central

CENTRAL = "ovncentrals", "core"
ODDLY_SPELT = {"requests": {"cpu": "0.5", "memory": "1024Mi"}, "limits": {"cpu": 2}}
S3 = {"bucket": "b", "endpoint": "https://s3.test", "credentialsSecretRef": {"name": "keys"}}
KEYS = encoded(**{"access-key-id": "id", "secret-access-key": "hunter2"})


def test_a_settled_resource_causes_no_write_even_after_a_restart(space):
    first = space.start()
    space.create("secrets", "keys", data=KEYS)
    northbound = {"resources": ODDLY_SPELT, "storage": {"size": "2048Mi"}, "tolerations": []}
    ready_central(space, northbound=northbound, relay={"replicas": 1}, backup={"s3": S3})
    space.create(
        "ovnchassis", "rack", spec={"centralRef": {"name": "core"}, "nodeSelector": {"a": "b"}}
    )
    space.condition("ovnchassis", "rack", "VPAReady", "VPANotRequired")
    space.pass_over(*CENTRAL)
    before = space.writes()
    assert ("patch", "statefulsets") in before

    space.pass_over(*CENTRAL)
    first.process.send_signal(signal.SIGTERM)
    assert first.status() == 0
    space.start()
    # A pass is timed only if every watch that it reads has synced.
    for kind in ("OVNCentral", "OVNChassis"):
        space.until(partial(space.metric, "event_to_commit_seconds_count", f'kind="{kind}"'))
    space.pass_over(*CENTRAL)
    space.pass_over("ovnchassis", "rack")
    assert space.writes() == before


@pytest.mark.parametrize(
    ("plural", "name", "edit"),
    [
        ("services", "core-nb-0", {"spec": {"selector": {"extra": "label"}}}),
        ("secrets", "core-client", {"data": encoded(**{"ca.crt": "junk"})}),
        ("cronjobs", "core-backup", {"spec": {"suspend": True}}),
        ("poddisruptionbudgets", "core-sb", {"spec": {"maxUnavailable": 3}}),
        ("statefulsets", "core-sb", {"spec": {"replicas": 1}}),
        ("deployments", "core-northd", {"spec": {"paused": True}}),
        ("statefulsets", "core-nb", {"spec": {"template": {"spec": {"nodeSelector": {"a": "b"}}}}}),
        (
            "deployments",
            "core-northd",
            {"spec": {"template": {"spec": {"enableServiceLinks": None}}}},
        ),
        ("deployments", "core-northd", {"metadata": {"ownerReferences": None}}),
        # Without its labels the watch does not see it, and its key must not be replaced.
        ("secrets", "core-ca", {"metadata": {"labels": None}}),
    ],
)
def test_an_edited_or_deleted_child_is_restored(space, plural, name, edit):
    def content():
        child = space.find(plural, name) or {"metadata": {}}
        marks = [child["metadata"].get(key) for key in ("labels", "ownerReferences")]
        return child.get("spec"), child.get("data"), marks

    space.start()
    ready_central(space)
    space.pass_over(*CENTRAL)
    before = content()
    space.patch(plural, name, **edit)
    space.until(lambda: content() == before)
    space.delete(plural, name)
    space.until(lambda: content() == before or (plural == "secrets" and content()[1]))


def test_a_removed_restriction_is_put_back(space):
    def security(northd):
        return pod_of(northd)["containers"][0]["securityContext"]

    space.start()
    ready_central(space)
    northd = space.get("deployments", "core-northd")
    del security(northd)["allowPrivilegeEscalation"]
    space.api.call("PUT", space.path("deployments", "core-northd"), northd)
    space.until(
        lambda: "allowPrivilegeEscalation" in security(space.get("deployments", "core-northd"))
    )


def test_a_field_that_leaves_the_spec_leaves_the_child(space):
    space.start()
    ready_central(space, northbound={"nodeSelector": {"disk": "fast"}})
    assert pod_of(space.get("statefulsets", "core-nb"))["nodeSelector"] == {"disk": "fast"}
    space.patch(*CENTRAL, spec={"northbound": {"nodeSelector": None}})
    space.until(lambda: "nodeSelector" not in pod_of(space.get("statefulsets", "core-nb")))
    space.condition(*CENTRAL, "NorthboundReady", "StatefulSetProgressing")


def test_an_object_of_someone_else_is_not_overwritten(space):
    space.start()
    space.create("secrets", "core-client", data=KEYS)
    space.create(*CENTRAL, spec={})
    message = space.condition(*CENTRAL, "TLSReady", "CertificateError")
    assert "Secret core-client: it exists and is not this operator's" in message
    assert space.get("secrets", "core-client")["data"] == KEYS
    assert space.until(lambda: space.events("CertificateError"))[0]["type"] == "Warning"
    assert not space.names("statefulsets")
    space.delete("secrets", "core-client")
    space.condition(*CENTRAL, "TLSReady", "CertificatesIssued")


def test_a_refused_write_is_named_and_harms_no_other_resource(space):
    space.start()
    space.create("ovncentrals", "bad", spec={"northbound": {"affinity": {"nodeAfinity": {}}}})
    assert "nodeAfinity" in space.condition(
        "ovncentrals", "bad", "NorthboundReady", "StatefulSetError"
    )
    ready_central(space)


def test_a_missing_reference_is_named_and_watched_for_as_long_as_it_is_used(space):
    operator = space.start()
    ready_central(space)
    watches = space.metric("watches")
    space.patch(*CENTRAL, spec={"backup": {"s3": S3}})
    assert "Secret keys" in space.condition(*CENTRAL, "BackupReady", "BackupError")
    space.create("secrets", "keys", data=KEYS)
    space.condition(*CENTRAL, "BackupReady", "BackupScheduled")
    assert space.metric("watches") == watches + 1
    space.patch(*CENTRAL, spec={"backup": None})
    space.until(lambda: space.metric("watches") == watches)

    watched = space.api.urls(space.user, "secrets", ("list", "watch"))
    assert watched
    assert all(
        "managed-by" in url or "metadata.name%3Dkeys" in url or "metadata.name%3Dcore-" in url
        for url in watched
    )
    assert "hunter2" not in operator.log()


def test_a_suspended_resource_is_left_alone(space):
    space.start()
    ready_central(space)
    space.patch(*CENTRAL, spec={"suspend": True})
    space.condition(*CENTRAL, "Suspended", "Suspended")
    space.delete("cronjobs", "core-backup")
    space.pass_over(*CENTRAL)
    assert not space.names("cronjobs")
    assert space.get(*CENTRAL)["status"]["observedGeneration"] == 1
    space.patch(*CENTRAL, spec={"suspend": False})
    space.condition(*CENTRAL, "Ready", "AllReady")
    assert space.names("cronjobs") == {"core-backup"}
    assert "Suspended" not in str(space.get(*CENTRAL)["status"])


def test_only_the_leader_works_and_another_takes_over(space):
    leader = space.start("--lease-duration=12")
    leader.until(lambda: "leading" in leader.log())
    standby = space.start("--lease-duration=12")
    ready_central(space)
    assert space.metric("watches") == 0
    leader.process.kill()
    space.delete("cronjobs", "core-backup")
    space.get("cronjobs", "core-backup")
    assert "leading" in standby.log()


def test_a_leader_that_wakes_after_its_term_ends_with_one_line(space):
    """Its watches are open then, and several share one connection."""
    leader = space.start("--lease-duration=6")
    ready_central(space)
    leader.process.send_signal(signal.SIGSTOP)
    standby = space.start("--lease-duration=6")
    standby.until(lambda: "leading" in standby.log())
    leader.process.send_signal(signal.SIGCONT)
    assert leader.status() == 1
    assert "lost the Lease" in leader.log().splitlines()[-1]


def test_logs_can_be_json_and_a_failure_is_counted(space):
    operator = space.start("--log-format=json")
    space.create("secrets", "core-client", data=KEYS)
    space.create(*CENTRAL, spec={})
    space.until(
        lambda: space.metric("failures_total") and space.metric("event_to_commit_seconds_count")
    )
    lines = [json.loads(line) for line in operator.log().split("\n")[:-1]]
    assert {"time": lines[0]["time"], "level": "info", "message": "leading"} == lines[0]
