"""Children, finalizers and webhooks that CobaltCore's operators have left."""

import pytest
from neutron_rig import NET, verdict
from operator_rig import encoded, pod_of, ready_central

from harness import cobaltcore

CENTRAL = "ovncentrals", "core"
RACK = "ovnchassis", "rack"
CHASSIS = {"centralRef": {"name": "core"}, "nodeSelector": {"rack": "1"}}
CLAIMS = "persistentvolumeclaims"
THEIR_IMAGE = "ghcr.io/c5c3/ovn:26.03.2"
WORKLOADS = ("statefulsets", "deployments", "daemonsets", "cronjobs", "poddisruptionbudgets")


def specs(space, *plurals):
    found = {
        (plural, each["metadata"]["name"]): each["spec"]
        for plural in plurals
        for each in space.all(plural)
    }
    for spec in found.values():
        spec.pop("volumeClaimTemplates", None)  # They cannot change.
    return found


def hand_to_cobaltcore(space, *plurals, image=THEIR_IMAGE):
    """Ends the operator, and makes each of those children anew."""
    space.kill()
    for plural in plurals:
        for name in space.names(plural):
            ours = space.get(plural, name)
            if "app.kubernetes.io/managed-by" in ours["metadata"].get("labels", {}):
                space.delete(plural, name)
                theirs = cobaltcore.child(ours, image)
                space.api.call(
                    "APPLY", space.path(plural, name), theirs, manager=cobaltcore.MANAGER
                )


def test_nothing_of_cobaltcores_stays_on_the_children_of_ovn(space):
    space.callback(space.api.call, "DELETE", "/api/v1/nodes")
    space.api.call("POST", "/api/v1/nodes", {"metadata": {"name": "n1", "labels": {"rack": "1"}}})
    space.start(f"--ovn-image={THEIR_IMAGE}")
    ready_central(space)
    space.create(*RACK, spec=CHASSIS)
    space.condition(*RACK, "VPAReady", "VPANotRequired")
    fresh = specs(space, *WORKLOADS)

    hand_to_cobaltcore(space, *WORKLOADS)
    space.set_status(*CENTRAL, **cobaltcore.CENTRAL_STATUS)
    labels = space.get("cronjobs", "core-backup")["metadata"]["labels"]
    scripts = space.create(
        "configmaps", "core-central-scripts", {"labels": labels}, data=cobaltcore.central_scripts()
    )
    members = space.get("statefulsets", "core-nb")
    of_set = {
        "apiVersion": "apps/v1",
        "kind": "StatefulSet",
        "name": "core-nb",
        "uid": members["metadata"]["uid"],
    }
    metadata = {"labels": members["spec"]["selector"]["matchLabels"], "ownerReferences": [of_set]}
    space.create(
        CLAIMS, "db-core-nb-0", metadata, spec=members["spec"]["volumeClaimTemplates"][0]["spec"]
    )
    assert not any(spec == fresh[key] for key, spec in specs(space, *WORKLOADS[:-1]).items())

    # With the chart's defaults: its own image, which is an older OVN, and its pod network.
    space.start("--shared-switch=true")
    space.until(lambda: specs(space, *WORKLOADS) == fresh)
    assert space.get(*CENTRAL)["status"]["northbound"]["founded"]
    assert [space.get(*each)["status"]["keptImage"] for each in (CENTRAL, RACK)] == [
        THEIR_IMAGE
    ] * 2
    assert "may be an older OVN" in space.event("ImageKept")["message"]
    assert "SHARED_SWITCH" not in space.get("configmaps", "rack-nodes")["data"]["n1"]
    [owner] = space.get(CLAIMS, "db-core-nb-0")["metadata"]["ownerReferences"]
    assert owner["uid"] == space.get(*CENTRAL)["metadata"]["uid"]
    # Its pods read their scripts again whenever a container restarts.
    assert space.get("configmaps", "core-central-scripts") == scripts
    assert cobaltcore.MANAGER not in str([space.all(plural) for plural in WORKLOADS])


@pytest.mark.parametrize("theirs", [THEIR_IMAGE, "mirror.test/ovn@sha256:" + "0" * 64])
def test_an_inherited_image_stays_until_the_spec_names_another(space, theirs):
    def image(plural="statefulsets", name="core-sb"):
        return pod_of(space.get(plural, name))["containers"][0]["image"]

    space.start()
    ready_central(space)
    hand_to_cobaltcore(space, "statefulsets", "deployments", image=theirs)
    space.start()
    space.until(lambda: "OF_COBALTCORE" not in str(space.all("deployments")))
    space.roll_out("deployments", "core-northd")
    space.create(*RACK, spec=CHASSIS)
    assert image("daemonsets", "rack-ovs") == theirs
    space.kill()
    space.start()
    space.pass_over(*CENTRAL)
    assert image() == theirs

    space.patch(*CENTRAL, spec={"image": {"repository": "ovn", "tag": "25.09"}})
    space.until(lambda: image() == "ovn:25.09")
    space.until(lambda: "keptImage" not in space.get(*CENTRAL)["status"])
    space.patch(*CENTRAL, spec={"image": None})
    space.until(lambda: space.get(*CENTRAL)["status"].get("keptImage") == "ovn:25.09")
    assert image() == "ovn:25.09"


def test_a_neutron_is_taken_over_and_its_credentials_still_roll_out(cloud):
    made = {"databases": "Database", "users": "User", "grants": "Grant"}
    for plural, kind in (made | {"mariadbs": "MariaDB"}).items():
        cloud.define(plural, kind)
    cloud.put("mariadbs", "maria", "MariaDB", **verdict("Ready"))
    cloud.begin(
        {"database.host": None, "database.clusterRef.name": "maria", "deployment.replicas": 1}
    )
    for plural in made:
        cloud.set_status(plural, "net", **verdict("Ready"))
    cloud.end_job("net-db-sync")
    cloud.expect("WorkersReady", "WaitingForWorkers")
    fresh = specs(cloud, *WORKLOADS)

    hand_to_cobaltcore(cloud, *WORKLOADS, "secrets", *made)
    for plural in made:
        cloud.set_status(plural, "net", **verdict("Ready"))
    cloud.set_status(*NET, **cobaltcore.NEUTRON_STATUS)
    # Its migration is still at work, and has neither labels nor pods with any.
    job = cloud.get("jobs", "net-db-sync")
    cloud.delete("jobs", "net-db-sync")
    spec = {"template": {"spec": pod_of(job)}}
    job = cloud.create(
        "jobs", "net-db-sync", {"ownerReferences": job["metadata"]["ownerReferences"]}, spec=spec
    )
    cloud.set_status("jobs", "net-db-sync", active=1, ready=1)
    cloud.start()
    cloud.expect("DatabaseReady", "DBSyncInProgress")
    cloud.pass_over(*NET)
    assert cloud.get("jobs", "net-db-sync")["metadata"]["uid"] == job["metadata"]["uid"]
    cloud.set_status("jobs", "net-db-sync", active=0, ready=0)
    cloud.until(
        lambda: cloud.get("jobs", "net-db-sync")["metadata"]["uid"] != job["metadata"]["uid"]
    )
    cloud.end_job("net-db-sync")

    cloud.until(lambda: specs(cloud, *WORKLOADS) == fresh)
    # The MariaDB operator would refuse a change of it.
    assert [spec["mariaDbRef"]["waitForIt"] for spec in specs(cloud, *made).values()] == [False] * 3
    cloud.patch("secrets", "account", data=encoded(password="rotated"))
    cloud.until(lambda: cloud.get("deployments", "net")["spec"] != fresh["deployments", "net"])


def test_its_finalizers_are_removed_once_its_webhook_is(space):
    configurations = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
    left = cobaltcore.webhook("ovn", "ovn.openstack.c5c3.io")
    left["webhooks"][0]["namespaceSelector"] = {
        "matchLabels": {"kubernetes.io/metadata.name": space.name}
    }
    finalizers = [
        "openstack.c5c3.io/remote-children",
        "ovn.openstack.c5c3.io/fabric-frrconfigurations",
        "test/other",
    ]
    space.create(*RACK, {"finalizers": finalizers}, spec=CHASSIS)
    space.api.call("POST", configurations, left)
    path = f"{configurations}/{left['metadata']['name']}"
    space.callback(space.api.status_of, "DELETE", path)
    space.until(
        lambda: (
            space.api._send(
                "PATCH", space.path(*RACK) + "?dryRun=All", {"spec": {"suspend": True}}
            )[0]
            == 500
        )
    )

    space.delete(*RACK)
    space.start()
    space.condition(*RACK, "CentralReady", "FinalizerError", "left from CobaltCore's operator")
    space.api.call("DELETE", path)
    space.until(lambda: space.get(*RACK)["metadata"]["finalizers"] == ["test/other"])
