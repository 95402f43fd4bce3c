"""The chart's output, as a real API server and the programs take it."""

import json

import pytest
from operator_rig import define
from rig import OVENBIRD, Daemon, attempt, containers, eventually, helm_template, run

from lab import paths

SERVER = "--set=apiServer=https://192.0.2.1:6443"
WITH_OPERATOR = "--set=ovnOperator.enabled=true"
OPERATORS_ONLY = paths.CHECKOUT / "examples/values/operators-only.yaml"
EXAMPLES = sorted(set(OPERATORS_ONLY.parent.glob("*.yaml")) - {OPERATORS_ONLY})
AGENT = "DaemonSet", "ovenbird-node"
MANAGER = "Deployment", "ovenbird-cluster-manager"
OPERATOR = "Deployment", "ovenbird-ovn-operator"
NEUTRON_OPERATOR = "Deployment", "ovenbird-neutron-operator"
ACCOUNT_KINDS = "ServiceAccount", "ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"
OPERATOR_KINDS = *ACCOUNT_KINDS, "Service", "ValidatingWebhookConfiguration"
OPERATOR_OBJECTS = {
    OPERATOR,
    *((kind, "ovenbird-ovn-operator") for kind in OPERATOR_KINDS),
    ("CustomResourceDefinition", "ovncentrals.ovn.openstack.c5c3.io"),
    ("CustomResourceDefinition", "ovnchassis.ovn.openstack.c5c3.io"),
}
NEUTRON_OPERATOR_OBJECTS = {
    NEUTRON_OPERATOR,
    *((kind, "ovenbird-neutron-operator") for kind in OPERATOR_KINDS),
    ("CustomResourceDefinition", "neutrons.neutron.openstack.c5c3.io"),
    ("CustomResourceDefinition", "neutronmetadataagents.neutron.openstack.c5c3.io"),
}


def accepted(api, *arguments):
    """Whatever other modules have installed on this server, and have changed since."""
    return api.apply(run(*helm_template(*arguments)), "--dry-run=server", "--force-conflicts")


def only(*templates):
    """The server takes its time over each object, and longest over a CRD."""
    return [f"--show-only=templates/{name}.yaml" for name in templates]


def rights(role, resource):
    rules = [rule for rule in role["rules"] if resource in rule["resources"]]
    return [(rule["verbs"], rule.get("resourceNames")) for rule in rules]


def test_the_hosts_open_vswitch_takes_the_place_of_one_daemon_set(api):
    ours = accepted(api, SERVER)
    hosts = accepted(api, SERVER, "--set=ovs.enabled=false")
    assert ours.keys() ^ hosts.keys() == {("DaemonSet", "ovenbird-ovs")}
    volumes = hosts[AGENT]["spec"]["template"]["spec"]["volumes"]
    assert "/run/openvswitch" in [volume.get("hostPath", {}).get("path") for volume in volumes]


@pytest.mark.parametrize(("has_ovs", "owner"), [("true", "chart"), ("false", "host")])
def test_a_cleaner_takes_the_place_of_the_agents(api, has_ovs, owner):
    installed = accepted(api, SERVER)[AGENT]["spec"]
    values = f"--set=podNetwork.uninstall=true,ovs.enabled={has_ovs}"
    objects = accepted(api, SERVER, WITH_OPERATOR, values)
    account = {(kind, MANAGER[1]) for kind in ACCOUNT_KINDS}
    assert objects.keys() == OPERATOR_OBJECTS | account | {
        AGENT,
        ("Job", "ovenbird-release-networks"),
    }
    assert objects[AGENT]["spec"]["selector"] == installed["selector"]
    [cleaner] = objects[AGENT]["spec"]["template"]["spec"]["initContainers"]
    assert cleaner["command"] == ["ovenbird", "clean-host", f"--switch={owner}"]


def test_the_admission_policy_can_be_left_out(api):
    without = accepted(api, SERVER, "--set=node.admissionPolicy=false")
    assert {kind for kind, _ in accepted(api, SERVER).keys() ^ without.keys()} == {
        "ValidatingAdmissionPolicy",
        "ValidatingAdmissionPolicyBinding",
    }


@pytest.mark.parametrize("value", ["true", "false"])
def test_editors_can_be_kept_from_flows(api, value):
    made = accepted(api, SERVER, *only("flows"), f"--set=flows.aggregateToEdit={value}")
    labels = made["ClusterRole", "ovenbird-flows"]["metadata"]["labels"]
    assert labels["rbac.authorization.k8s.io/aggregate-to-edit"] == value


def test_flow_control_can_be_left_out():
    assert "flowcontrol.apiserver.k8s.io" in run(*helm_template(SERVER))
    without = run(*helm_template(SERVER, "--set=flowControl.enabled=false"))
    assert "flowcontrol.apiserver.k8s.io" not in without


def test_the_defaults_leave_the_uplink_alone_and_ask_the_cluster(api):
    objects = accepted(api, SERVER, *only("node", "cluster-manager", "rbac"))
    agent, *daemons = containers(objects[AGENT]).values()
    assert {"--gateway-mode=routed", "--healthz-bind-address=:10256"} <= set(agent["args"])
    names = {flag.split("=")[0] for flag in agent["args"]}
    assert not names & {"--mtu", "--k8s-service-cidrs", "--host-root"}
    assert not [each for each in agent["volumeMounts"] if each["mountPath"].startswith("/host")]
    assert [port["name"] for port in agent["ports"]] == ["metrics"]
    assert {each["securityContext"]["seLinuxOptions"]["type"] for each in daemons} == {"spc_t"}
    assert rights(objects["ClusterRole", AGENT[1]], "servicecidrs") == [(["list", "watch"], None)]

    flags = containers(objects[MANAGER])["cluster-manager"]["args"]
    assert f"--scale-deployment={MANAGER[1]}" in flags
    scaling = rights(objects["Role", MANAGER[1]], "deployments/scale")
    assert scaling == [(["get", "patch"], [MANAGER[1]])]
    # The server fills in a missing number, so only the chart's own output shows that it gives none.
    assert "replicas:" not in run(*helm_template(SERVER, *only("cluster-manager")))


def test_the_defaults_can_be_overruled(api):
    values = "--set=gateway.mode=shared,node.healthzPort=0,clusterManager.replicas=0"
    objects = accepted(api, SERVER, values, *only("node", "cluster-manager", "rbac"))
    agent = containers(objects[AGENT])["agent"]
    assert {"--host-root=/host", "--healthz-bind-address="} <= set(agent["args"])
    volumes = {each["name"]: each for each in objects[AGENT]["spec"]["template"]["spec"]["volumes"]}
    assert {
        each["mountPath"]: volumes[each["name"]]["hostPath"]
        for each in agent["volumeMounts"]
        if each.get("readOnly")
    } == {f"/host{path}": {"path": path, "type": ""} for path in ("/run", "/etc/default")}

    assert objects[MANAGER]["spec"]["replicas"] == 0
    assert "--scale-deployment" not in str(containers(objects[MANAGER]))
    assert not rights(objects["Role", MANAGER[1]], "deployments/scale")


@pytest.mark.parametrize("uninstall", [False, True])
def test_each_workload_takes_its_own_pod_settings(api, uninstall):
    blocks, templates = {AGENT: "node"}, ["uninstall", "ovn-operator"]
    if not uninstall:
        templates = ["node", "ovs", "cluster-manager", "ovn-operator", "neutron-operator"]
        blocks |= {OPERATOR: "ovnOperator", NEUTRON_OPERATOR: "neutronOperator"}
        blocks |= {MANAGER: "clusterManager", ("DaemonSet", "ovenbird-ovs"): "ovs"}
    values = {
        block: {
            "tolerations": [{"key": block, "operator": "Exists"}],
            "priorityClassName": block.lower(),
            "podAnnotations": {"example.org/note": f"{block}: {{{{ # 'true'\n"},
        }
        for block in blocks.values()
    }
    flags = [f"--set-json={block}={json.dumps(own)}" for block, own in values.items()]
    flags.append(f"--set=neutronOperator.enabled=true,podNetwork.uninstall={uninstall}")
    objects = accepted(api, SERVER, WITH_OPERATOR, *flags, *only(*templates))
    for workload, block in blocks.items():
        pod, own = objects[workload]["spec"]["template"], values[block]
        assert pod["spec"]["tolerations"] == own["tolerations"]
        assert pod["spec"]["priorityClassName"] == own["priorityClassName"]
        assert pod["metadata"]["annotations"].items() >= own["podAnnotations"].items()


def test_an_empty_pod_setting_is_not_a_missing_one():
    values = '--set-json=ovs={"tolerations": [], "priorityClassName": ""}'
    manifest = run(*helm_template(SERVER, values, *only("ovs")))
    assert "tolerations: []" in manifest
    assert "priorityClassName" not in manifest


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_an_example_suits_the_server_and_both_programs(api, host, example):
    objects = accepted(api, "--values", example)
    host.run("ip", "link", "add", "bond0", "up", "type", "veth", "peer", "name", "bond0-far")
    for address in ("198.51.100.2/24", "2001:db8:1::2/64"):
        host.run("ip", "address", "add", address, "dev", "bond0")
    nowhere = "--k8s-apiserver=https://127.0.0.1:6443"

    flags = [
        flag.replace("$(NODE_NAME)", "worker").replace("$(NODE_IPS)", "198.51.100.2")
        for flag in containers(objects[AGENT])["agent"]["args"]
    ]
    with host.started(*flags, nowhere) as agent:
        assert "node worker starts" in agent.log()

    flags = containers(objects[MANAGER])["cluster-manager"]["args"]
    command = (OVENBIRD, "cluster-manager", *flags, nowhere, f"--kubeconfig={host.kubeconfig}")
    with Daemon(host.folder / "manager.log", *host.enter, *command) as manager:
        manager.until(lambda: "Lease ovenbird/ovenbird-cluster-manager" in manager.log())


def test_values_reach_the_agent(api, host):
    settings = ["mtu=1300", "gateway.interface=eth0", "gateway.nextHops={192.0.2.1,2001:db8::1}"]
    settings += ["networks.physical.office=eth1", "networks.physical.storage=bond1"]
    settings += ["networks.physical.removed="]
    settings += ["metricsAddress=::1", "node.extraArgs={--node-ip=,--node-name=extra}"]
    objects = accepted(api, SERVER, *(f"--set={setting}" for setting in settings))
    flags = containers(objects[AGENT])["agent"]["args"]
    assert {
        "--mtu=1300",
        "--gateway-interface=eth0",
        "--gateway-nexthop=192.0.2.1,2001:db8::1",
        "--metrics-bind-address=[::1]:9410",
        "--physical-networks=office:eth1,storage:bond1",
        "--host-root=/host",
    } <= set(flags)
    with host.started(*flags, "--k8s-apiserver=https://127.0.0.1:6443") as agent:
        assert "node extra starts" in agent.log()


@pytest.mark.parametrize(
    "setting",
    [
        "mtu=100",
        "mtu=big",
        "encapPort=65536",
        "datapath=dpdk",
        "networks.physical.physnet=eth1",
        "networks.physical.office=eth1:0",
        "gateway.mode=both",
        "gateway.vlanID=4095",
        "gateway.nexthop=192.0.2.1",
        "clusterSubnets=10.244.0.0/16/24",
        "clusterSubnet={10.244.0.0/16/24}",
        "ovs.enabled=no",
        "node.podAnnotations.count=1",
        "cni.timeoutSeconds=0",
        "podNetwork.enabled=no",
        "ovnOperator.replicas=-1",
        "ovnOperator.sharedSwitch=auto",
        "ovnOperator.image=ovn",
        "neutronOperator.replicas=-1",
        "neutronOperator.image=neutron",
    ],
)
def test_the_schema_refuses(setting):
    done = attempt(*helm_template(SERVER, f"--set={setting}"))
    assert done.returncode == 1
    assert "schema" in done.stderr
    assert setting.split("=")[0].split(".")[-1] in done.stderr


def test_the_api_server_has_to_be_named():
    done = attempt(*helm_template())
    assert done.returncode == 1
    assert "set apiServer to the API server's own URL" in done.stderr


def test_the_operator_comes_beside_the_pod_network(api):
    objects = accepted(api, SERVER, WITH_OPERATOR)
    assert objects.keys() ^ accepted(api, SERVER).keys() == OPERATOR_OBJECTS
    assert "--shared-switch=true" in containers(objects[OPERATOR])["ovn-operator"]["args"]


def test_the_operators_come_alone_without_the_api_servers_name(api):
    objects = accepted(api, "--values", OPERATORS_ONLY)
    assert objects.keys() == OPERATOR_OBJECTS | NEUTRON_OPERATOR_OBJECTS
    operator = containers(objects[OPERATOR])["ovn-operator"]
    assert operator["command"] + operator["args"] == [
        *("ovenbird", "ovn-operator", "--metrics-bind-address=:9412"),
        *("--webhook-bind-address=:9443", "--clusters-namespace=c5c3-clusters", "--log-level=info"),
        *("--datapath=kernel", "--shared-switch=false"),
        f"--ovn-image={operator['image']}",
        f"--backup-image={operator['image']}",
        f"--member-image={operator['image']}",
        "--image-pull-policy=IfNotPresent",
    ]
    for probe in ("readinessProbe", "livenessProbe"):
        assert "host" not in operator[probe]["httpGet"]
    for (kind, _), each in objects.items():
        if kind == "CustomResourceDefinition":
            assert each["metadata"]["annotations"]["helm.sh/resource-policy"] == "keep"


def test_the_operators_suit_a_restricted_namespace(api):
    labels = {"pod-security.kubernetes.io/warn": "restricted"}
    api.call("POST", "/api/v1/namespaces", {"metadata": {"name": "restricted", "labels": labels}})
    objects = accepted(api, "--values", OPERATORS_ONLY, "--namespace=restricted")
    assert {OPERATOR, NEUTRON_OPERATOR} <= objects.keys()


def test_values_reach_the_operator(api):
    own = ["replicas=2", "ovnImage=example.org/ovn:1", "backupImage=example.org/rclone:2"]
    own += ["sharedSwitch=false", "extraArgs={--lease-duration=30}", "nodeSelector.role=infra"]
    own += ["tolerations[0].operator=Exists", "resources.limits.memory=64Mi"]
    settings = [
        "datapath=userspace",
        "logLevel=debug",
        "image.pullPolicy=Never",
        "clustersNamespace=",
    ]
    settings += ["image.pullSecrets={registry}", *(f"ovnOperator.{each}" for each in own)]
    objects = accepted(api, SERVER, WITH_OPERATOR, *(f"--set={each}" for each in settings))
    operator = containers(objects[OPERATOR])["ovn-operator"]
    assert operator["args"][2:] == [
        "--clusters-namespace=",
        *("--log-level=debug", "--datapath=userspace", "--shared-switch=false"),
        *("--ovn-image=example.org/ovn:1", "--backup-image=example.org/rclone:2"),
        f"--member-image={operator['image']}",
        *("--image-pull-policy=Never", "--lease-duration=30"),
    ]
    assert operator["resources"]["limits"] == {"memory": "64Mi"}
    assert objects[OPERATOR]["spec"]["replicas"] == 2
    pod = objects[OPERATOR]["spec"]["template"]["spec"]
    assert pod["imagePullSecrets"] == [{"name": "registry"}]
    assert pod["nodeSelector"]["role"] == "infra"
    assert pod["tolerations"] == [{"operator": "Exists"}]


def test_the_neutron_operator_comes_without_the_other_and_takes_its_values(api):
    own = ["enabled=true", "replicas=2", "extraArgs={--lease-duration=30}"]
    own += ["nodeSelector.role=infra", "tolerations[0].operator=Exists", "resources.limits.cpu=1"]
    settings = ["podNetwork.enabled=false", *(f"neutronOperator.{each}" for each in own)]
    objects = accepted(api, "--namespace=default", *(f"--set={each}" for each in settings))
    assert objects.keys() == NEUTRON_OPERATOR_OBJECTS
    operator = containers(objects[NEUTRON_OPERATOR])["neutron-operator"]
    assert operator["command"] + operator["args"] == [
        *("ovenbird", "neutron-operator", "--metrics-bind-address=:9413"),
        *("--webhook-bind-address=:9443", "--clusters-namespace=c5c3-clusters", "--log-level=info"),
        *("--operator-namespace=default", "--pod-ports-from=openstack", "--lease-duration=30"),
    ]
    assert operator["resources"]["limits"] == {"cpu": "1"}
    assert objects[NEUTRON_OPERATOR]["spec"]["replicas"] == 2
    pod = objects[NEUTRON_OPERATOR]["spec"]["template"]["spec"]
    assert pod["nodeSelector"]["role"] == "infra"
    assert pod["tolerations"] == [{"operator": "Exists"}]


def test_the_switch_can_belong_to_another_releases_pod_network():
    shared = "--set=ovnOperator.sharedSwitch=true"
    assert "--shared-switch=true" in run(*helm_template("--values", OPERATORS_ONLY, shared))


def test_reused_values_that_know_no_operator_still_give_the_pod_network():
    missing = "--set=podNetwork=null,ovnOperator=null,neutronOperator=null"
    assert run(*helm_template(SERVER, missing)) == run(*helm_template(SERVER))


def test_a_key_that_reused_values_lack_has_its_default():
    keys = ["flowControl", "flows", "node.healthzPort"]
    for block in ("node", "ovs", "clusterManager", "ovnOperator", "neutronOperator"):
        keys += [f"{block}.{key}" for key in ("tolerations", "priorityClassName", "podAnnotations")]
    everything = SERVER, WITH_OPERATOR, "--set=neutronOperator.enabled=true"
    missing = (f"--set={key}=null" for key in keys)
    assert run(*helm_template(*everything, *missing)) == run(*helm_template(*everything))


def test_monitoring_brings_the_alerts_and_needs_an_address_that_can_be_reached(api):
    for plural, kind in (("podmonitors", "PodMonitor"), ("prometheusrules", "PrometheusRule")):
        path = define(api, plural, kind, "monitoring.coreos.com", "v1")
        eventually(lambda p=path: "Established" in str(api.call("GET", p)["status"]))
    settings = "--set=apiServer=https://192.0.2.1,monitoring.enabled=true,logFormat=json"
    assert "set metricsAddress" in attempt(*helm_template(settings)).stderr
    more = "--set=metricsAddress=0.0.0.0,monitoring.labels.release=kps"
    made = api.apply(run(*helm_template(settings, more)), "--dry-run=server")
    rule = made["PrometheusRule", "ovenbird-monitoring"]
    assert rule["metadata"]["labels"]["release"] == "kps"
    assert "{{ $labels.node }}" in str(rule["spec"]["groups"][0]["rules"])
    assert "--log-format=json" in containers(made["DaemonSet", "ovenbird-node"])["agent"]["args"]
