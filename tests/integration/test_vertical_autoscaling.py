"""The VerticalPodAutoscalers of all four kinds."""

from neutron_rig import DEPLOYMENTS, NET, release, verdict
from operator_rig import ready_central

CENTRAL = "ovncentrals", "core"
VPAS = "verticalpodautoscalers"
OFF = {"verticalAutoscaling": {"updateMode": "Off"}}


def targets(space):
    references = {each["metadata"]["name"]: each["spec"]["targetRef"] for each in space.all(VPAS)}
    assert all(
        (each["apiVersion"], each["name"]) == ("apps/v1", name) for name, each in references.items()
    )
    return {name: each["kind"] for name, each in references.items()}


def test_those_of_ovn_come_and_go_and_their_statuses_wake_nothing(space):
    space.start()
    ready_central(space, relay={"replicas": 1})
    bounded = {
        "updateMode": "Recreate",
        "minReplicas": 2,
        "maxAllowed": {"cpu": "50m", "memory": "2Gi"},
    }
    blocks = {"northbound": OFF, "southbound": {"verticalAutoscaling": bounded}, "relay": OFF}
    space.patch(*CENTRAL, spec=blocks | {"northd": {"deployment": OFF}})
    space.condition(*CENTRAL, "VPAReady", "VPANotInstalled", "VerticalPodAutoscaler")
    space.condition(*CENTRAL, "NorthdReady", "DeploymentReady")
    space.define(VPAS, "VerticalPodAutoscaler")
    space.condition(*CENTRAL, "Ready", "AllReady")
    space.create(
        "ovnchassis",
        "rack",
        spec={"centralRef": {"name": "core"}, "nodeSelector": {"a": "b"}} | OFF,
    )
    space.condition("ovnchassis", "rack", "VPAReady", "VPAReady")
    assert targets(space) == {
        **dict.fromkeys(("core-nb", "core-sb"), "StatefulSet"),
        **dict.fromkeys(("core-northd", "core-sb-relay"), "Deployment"),
        **dict.fromkeys(("rack-ovs", "rack-ovn-controller"), "DaemonSet"),
    }

    def policies(name):
        spec = space.get(VPAS, name)["spec"]
        return spec["updatePolicy"], *spec["resourcePolicy"]["containerPolicies"]

    each = {
        "containerName": "*",
        "controlledValues": "RequestsOnly",
        "controlledResources": ["cpu", "memory"],
    }
    assert policies("core-northd") == ({"updateMode": "Off"}, each)
    assert policies("core-nb")[1] == each | {"minAllowed": {"cpu": "70m", "memory": "256Mi"}}
    assert policies("core-sb") == (
        {"updateMode": "Recreate", "minReplicas": 2},
        each | {"minAllowed": {"memory": "256Mi"}, "maxAllowed": bounded["maxAllowed"]},
    )

    # The watch delivers in order, so the chassis's repair shows that the status has arrived.
    space.pass_over(*CENTRAL)
    passes = space.metric("passes_total", "OVNCentral")
    space.set_status(VPAS, "core-nb", recommendation={"containerRecommendations": []})
    space.patch(VPAS, "rack-ovs", spec={"updatePolicy": {"updateMode": "Auto"}})
    space.until(lambda: policies("rack-ovs")[0] == {"updateMode": "Off"})
    assert space.metric("passes_total", "OVNCentral") == passes

    space.patch(*CENTRAL, spec={"relay": None, "northbound": {"verticalAutoscaling": None}})
    space.until(
        lambda: space.names(VPAS) == {"core-sb", "core-northd", "rack-ovs", "rack-ovn-controller"}
    )


def test_those_of_neutron_and_its_agent(cloud):
    cloud.define(VPAS, "VerticalPodAutoscaler")
    cloud.ready({"deployment": OFF, "workers.deployment": OFF})
    listed = verdict(
        "NodesReady", reason="NodesRendered", message="", lastTransitionTime="2026-01-01T00:00:00Z"
    )
    chassis = {"centralRef": {"name": "core"}, "nodeSelector": {"a": "b"}}
    cloud.put("ovnchassis", "rack", "OVNChassis", chassis, **listed)
    spec = release("2025.1") | {"chassisRef": {"name": "rack"}} | OFF
    cloud.put("neutronmetadataagents", "meta", "NeutronMetadataAgent", spec)
    cloud.condition("neutronmetadataagents", "meta", "VPAReady", "VPAReady")
    assert targets(cloud) == dict.fromkeys(DEPLOYMENTS, "Deployment") | {
        "meta-metadata-agent": "DaemonSet"
    }
    cloud.patch(*NET, spec={"workers": None})
    cloud.until(lambda: cloud.names(VPAS) == {"net", "meta-metadata-agent"})
