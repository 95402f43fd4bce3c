"""The guide to taking over from CobaltCore, on a lab whose release has only the operators."""

import json
import re

import pytest

from harness import cobaltcore, manual
from harness.central import CORE, kubectl, until
from harness.checks import expect_answers
from harness.cloud import Cloud
from lab import images, openstack
from lab.cluster import kube, lifecycle

pytestmark = [pytest.mark.openstack, pytest.mark.smoke, pytest.mark.destructive, pytest.mark.long]
WORKLOADS = "statefulsets,deployments,daemonsets,cronjobs,poddisruptionbudgets"
CHILDREN = "--selector=app.kubernetes.io/managed-by"
THEIR_IMAGE = "localhost/ovn:26.03.2"


def listed(kinds):
    return json.loads(kubectl("get", kinds, CHILDREN, "--output=json", "--show-managed-fields"))[
        "items"
    ]


def install_their_operator(folder, component):
    """A release with its webhooks. One of them is not the release's, and so is left behind."""
    group = f"{component}.openstack.c5c3.io"
    (folder / "templates").mkdir(parents=True)
    (folder / "Chart.yaml").write_text(
        f"{{apiVersion: v2, name: {component}-operator, version: 1.0.0}}"
    )
    (folder / "templates/webhook.yaml").write_text(
        json.dumps(cobaltcore.webhook(component, group, "Mutating"))
    )
    kube.helm(
        "install",
        f"{component}-operator",
        folder,
        f"--namespace={component}-system",
        "--create-namespace",
    )
    kube.apply(json.dumps(cobaltcore.webhook(component, group)))


def give_crds_to_flux(api):
    """With another schema, which lacks the fields that only Ovenbird has."""
    crds = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
    for crd in api.items(crds):
        if not crd["spec"]["group"].endswith(".c5c3.io"):
            continue
        path = f"{crds}/{crd['metadata']['name']}"
        versions = crd["spec"]["versions"]
        status = versions[0]["schema"]["openAPIV3Schema"]["properties"]["status"]["properties"]
        for field in ("keptImage", *cobaltcore.NEUTRON_STATUS):
            status.pop(field, None)
        api.patch(path, {"metadata": {"labels": None, "annotations": None, "managedFields": [{}]}})
        api.patch(f"{path}?fieldManager=helm-controller", {"spec": {"versions": versions}})


def hand_to_cobaltcore(cluster, folder):
    kube.helm("uninstall", "ovenbird", "--namespace=ovenbird", "--wait", "--cascade=foreground")
    for node in cluster.nodes:
        node.run(
            "ctr", "--namespace=k8s.io", "images", "tag", "--force", images.ovn().name, THEIR_IMAGE
        )
    scripts = {"metadata": {"name": "ovn-central-scripts"}, "data": cobaltcore.central_scripts()}
    cluster.api.delete(f"{CORE}/configmaps/ovn-central-scripts")
    cluster.api.create(f"{CORE}/configmaps", scripts)

    ours = listed(WORKLOADS)
    kubectl("delete", WORKLOADS, CHILDREN, "--cascade=foreground")
    for claim in listed("persistentvolumeclaims"):
        if claim["metadata"]["name"].startswith("db-"):
            metadata = {"ownerReferences": None, "labels": {"app.kubernetes.io/managed-by": None}}
            cluster.api.patch(
                f"{CORE}/persistentvolumeclaims/{claim['metadata']['name']}", {"metadata": metadata}
            )
    for child in ours:
        theirs = json.dumps(cobaltcore.child(child, THEIR_IMAGE))
        kubectl(
            "apply",
            "--server-side",
            f"--field-manager={cobaltcore.MANAGER}",
            "--filename=-",
            stdin=theirs,
        )
    kubectl("rollout", "status", "statefulsets,deployments,daemonsets", CHILDREN, "--timeout=10m")

    cluster.api.patch(
        f"{openstack.CENTRAL}/status",
        {"status": cobaltcore.CENTRAL_STATUS | {"installedImage": THEIR_IMAGE}},
    )
    cluster.api.patch(f"{openstack.NEUTRON}/status", {"status": cobaltcore.NEUTRON_STATUS})
    give_crds_to_flux(cluster.api)
    for component in ("ovn", "neutron"):
        install_their_operator(folder / component, component)


@pytest.mark.reference
def test_the_guide_keeps_the_data_and_leaves_nothing_of_cobaltcores(
    cluster, central, chassis, guests, node1, tmp_path
):
    red, blue = guests
    before = central.wait_until_whole("nb"), central.wait_until_whole("sb"), chassis.entry(node1)
    try:
        hand_to_cobaltcore(cluster, tmp_path)
        expect_answers(red, blue.targets(), blue, source=red)
        assert re.search("postStart.*shifter", str(listed(WORKLOADS)))
        manual.follow(cluster, "from-cobaltcore.md")

        pods = kubectl(
            "get", "pods", CHILDREN, "--field-selector=status.phase=Running", "--output=name"
        )
        assert "ovn-sb-0" in pods
        children = str(listed(WORKLOADS))
        for leftover in (
            cobaltcore.MANAGER,
            "OF_COBALTCORE",
            "postStart",
            "shifter",
            "tcpSocket",
            "minAvailable",
        ):
            assert leftover not in children
        until("the last old pod to go", lambda: "OF_COBALTCORE" not in str(listed("pods")))
        assert (
            central.wait_until_whole("nb"),
            central.wait_until_whole("sb"),
            chassis.entry(node1),
        ) == before
        for resource in (central.wait_until_ready(), chassis.wait_until_ready()):
            assert resource["status"]["installedImage"] == THEIR_IMAGE
        claims = {
            each["metadata"]["name"]: each["metadata"] for each in listed("persistentvolumeclaims")
        }
        assert [owner["kind"] for owner in claims["db-ovn-nb-0"]["ownerReferences"]] == [
            "OVNCentral"
        ]
        assert {each["name"] for each in Cloud(cluster).request("GET", "networks")["networks"]} == {
            "red",
            "blue",
        }
        expect_answers(red, blue.targets(), blue, source=red)
    finally:
        kube.kubectl(
            "delete",
            "validatingwebhookconfigurations,mutatingwebhookconfigurations",
            "--selector=!app.kubernetes.io/managed-by",
        )
        lifecycle.up(cluster.options)
