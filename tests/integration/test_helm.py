"""The chart's output, as a real API server and the programs take it."""

import pytest
from rig import OVENBIRD, Daemon, attempt, containers, helm_template, run

from lab import paths

SERVER = "--set=apiServer=https://192.0.2.1:6443"
EXAMPLES = sorted((paths.CHECKOUT / "examples/values").glob("*.yaml"))
AGENT = "DaemonSet", "ovenbird-node"
MANAGER = "Deployment", "ovenbird-cluster-manager"


def accepted(api, *arguments):
    return api.apply(run(*helm_template(*arguments)), "--dry-run=server")


def test_the_hosts_open_vswitch_takes_the_place_of_one_daemon_set(api):
    ours = accepted(api, SERVER)
    hosts = accepted(api, SERVER, "--set=ovs.enabled=false")
    assert ours.keys() ^ hosts.keys() == {("DaemonSet", "ovenbird-ovs")}
    volumes = hosts[AGENT]["spec"]["template"]["spec"]["volumes"]
    assert "/run/openvswitch" in [volume.get("hostPath", {}).get("path") for volume in volumes]


def test_the_admission_policy_can_be_left_out(api):
    without = accepted(api, SERVER, "--set=node.admissionPolicy=false")
    assert {kind for kind, _ in accepted(api, SERVER).keys() ^ without.keys()} == {
        "ValidatingAdmissionPolicy",
        "ValidatingAdmissionPolicyBinding",
    }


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
    settings += ["metricsAddress=::1", "node.extraArgs={--node-ip=,--node-name=extra}"]
    objects = accepted(api, SERVER, *(f"--set={setting}" for setting in settings))
    flags = containers(objects[AGENT])["agent"]["args"]
    assert {
        "--mtu=1300",
        "--gateway-interface=eth0",
        "--gateway-nexthop=192.0.2.1,2001:db8::1",
        "--metrics-bind-address=[::1]:9410",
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
        "gateway.mode=both",
        "gateway.vlanID=4095",
        "gateway.nexthop=192.0.2.1",
        "clusterSubnets=10.244.0.0/16/24",
        "clusterSubnet={10.244.0.0/16/24}",
        "ovs.enabled=no",
        "cni.timeoutSeconds=0",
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
