"""The cluster manager's part in secondary networks. The test plays each agent."""

import json
import signal
import uuid

import pytest
from manager_rig import NAME, NODES, empty_cluster, install_manager
from rig import NAMESPACE as OWN
from rig import OVENBIRD, Daemon, attempt, containers, eventually, helm_template, run

from harness import networks
from harness.networks import POD_INTERFACES, cudn, definition, path_of, udn

SUBNET = {"subnets": ["10.90.0.0/29"]}


class Space:
    """A namespace of its own."""

    def __init__(self, api):
        self.api, self.name = api, f"space-{uuid.uuid4().hex[:8]}"
        api.call("POST", "/api/v1/namespaces", {"metadata": {"name": self.name}})
        self.core = f"/api/v1/namespaces/{self.name}"
        api.call("POST", f"{self.core}/serviceaccounts", {"metadata": {"name": "default"}})

    def create(self, item):
        eventually(lambda: not self.api.refusal("POST", path_of(item).rpartition("/")[0], item))
        return path_of(item)

    def definition(self, name):
        return f"{networks.folder('NetworkAttachmentDefinition', self.name)}/{name}"

    def ask(self, name, network, node="one", **request):
        """Makes a pod and its PodInterface, and returns the latter's path."""
        spec = {"nodeName": node, "containers": [{"name": "main", "image": "none"}]}
        pod = self.api.call("POST", f"{self.core}/pods", {"metadata": {"name": name}, "spec": spec})
        request |= {"namespace": self.name, "name": network, "interface": "net1"}
        about = {"namespace": self.name, "name": name, "uid": pod["metadata"]["uid"]}
        made = {"apiVersion": "ovenbird.io/v1alpha1", "kind": "PodInterface"}
        made["metadata"] = {"name": f"{self.name}-{name}"}
        made["spec"] = {"node": node, "pod": about, "request": request}
        eventually(lambda: not self.api.refusal("POST", POD_INTERFACES, made))
        return f"{POD_INTERFACES}/{self.name}-{name}"

    def status(self, path, field="ips"):
        return eventually(lambda: self.api.find(path).get("status", {}).get(field))

    def expect_waiting(self, path, reason):
        eventually(lambda: self.status(path, "reason") == reason)

    def delete_pod(self, name):
        self.api.call("DELETE", f"{self.core}/pods/{name}?gracePeriodSeconds=0")

    def end(self, name):
        self.delete_pod(name)
        self.api.call("DELETE", f"{POD_INTERFACES}/{self.name}-{name}")

    def condition(self, path, status, said=""):
        def look():
            for each in self.status(path, "conditions"):
                if (each["type"], each["status"]) == ("NetworkCreated", status):
                    return said in each["message"] and each
            return None

        return eventually(look)


@pytest.fixture(scope="module")
def command(api):
    return install_manager(api)


@pytest.fixture
def cluster(api, command, tmp_path):
    with empty_cluster(api, command, tmp_path) as made:
        yield made


@pytest.fixture
def space(api, cluster):
    ready = {"conditions": [{"type": "Ready", "status": "True"}]}
    for name in "one", "two", "three":
        api.call("POST", NODES, {"metadata": {"name": name}, "status": ready})
    yield Space(api)
    api.call("DELETE", POD_INTERFACES)


def test_a_network_gets_its_definition_and_stays_while_it_has_pods(api, cluster, space):
    cluster.leader()
    made = udn("blue", "Layer2", space.name, **SUBNET)
    made["metadata"] |= {
        "labels": {"team": "a"},
        "annotations": {"k8s.ovn.org/x": "1", "note": "2"},
    }
    path, generated = space.create(made), space.definition("blue")
    assert space.condition(path, "True")["reason"] == "NetworkAttachmentDefinitionCreated"
    written = api.find(generated)
    assert written["metadata"]["labels"] == {"team": "a", "k8s.ovn.org/user-defined-network": ""}
    assert written["metadata"]["annotations"] == {"note": "2"}
    assert json.loads(written["spec"]["config"])["name"] == f"{space.name}_blue"
    assert "immutable" in api.refusal("PATCH", path, {"spec": {"layer2": {"mtu": 1300}}})

    api.call("PATCH", generated, {"spec": {"config": "{}"}})
    assert space.status(space.ask("web", "blue")) == ["10.90.0.1/29"]
    eventually(lambda: api.find(generated)["spec"] == written["spec"])
    api.call("DELETE", path)
    space.condition(path, "False", "while pods there use it")
    space.expect_waiting(space.ask("late", "blue"), "NetworkNotAllowed")
    space.end("web")
    eventually(lambda: not api.find(path) and not api.find(generated))


def test_a_cluster_network_follows_its_selector(api, cluster, space):
    cluster.leader()
    taken, outside = Space(api), Space(api)
    space.create(definition("wide", "layer2", taken.name))
    path = space.create(cudn("wide", "Layer2", space.name, taken.name, **SUBNET))
    space.condition(path, "False", f"{taken.name} has another network")
    space.status(space.ask("web", "wide"))

    # A copy of the generated definition gives another namespace nothing.
    forged = definition("wide", "layer2", outside.name, name="cluster_udn_wide")
    owners = api.find(space.definition("wide"))["metadata"]["ownerReferences"]
    forged["metadata"] |= {"ownerReferences": owners, "finalizers": ["test/keep"]}
    space.create(forged)
    outside.expect_waiting(outside.ask("intruder", "wide"), "NetworkNotAllowed")

    api.call("PATCH", path, {"spec": cudn("wide", "Layer2", "none", **SUBNET)["spec"]})
    space.condition(path, "False", f"cannot leave the namespace {space.name}")
    space.end("web")
    eventually(lambda: not api.find(space.definition("wide")))
    assert api.find(taken.definition("wide"))


def test_what_ovenbird_does_not_do_is_refused_in_the_status(api, cluster, space):
    cluster.leader()
    evpn = cudn("evpn", "Layer2", space.name, **SUBNET)
    evpn["spec"]["network"]["transport"] = "EVPN"
    for made, said in (
        (udn("first", "Layer2", space.name, role="Primary", **SUBNET), "no primary"),
        (udn("own", "Layer3", space.name, subnets=[{"cidr": "10.244.0.0/15"}]), "overlaps"),
        (evpn, "no transport but Geneve"),
    ):
        name = made["metadata"]["name"]
        space.condition(space.create(made), "False", said)
        space.expect_waiting(space.ask(name, name), "InvalidNetwork")
        assert not api.find(space.definition(name))


def test_a_new_leader_gives_out_nothing_that_a_pod_or_a_claim_has(api, cluster, space):
    first = cluster.leader("--lease-duration=3")
    block = {"subnets": ["10.90.0.0/30"], "ipam": {"lifecycle": "Persistent"}}
    space.create(udn("pair", "Layer2", space.name, **block))
    about = {"network": f"{space.name}_pair", "interface": "net1"}
    claim = space.create(networks.manifest("IPAMClaim", "vm", space.name, about))
    claiming = {"ipam-claim-reference": "vm"}
    assert (
        space.status(space.ask("vm-1", "pair", **claiming))
        == space.status(claim)
        == ["10.90.0.1/30"]
    )
    space.expect_waiting(space.ask("twin", "pair", **claiming), "ClaimUnusable")
    for name in "twin", "vm-1":
        space.end(name)
    assert space.status(space.ask("plain", "pair")) == ["10.90.0.2/30"]

    first.process.send_signal(signal.SIGKILL)
    waiting = space.ask("third", "pair")
    before = api.find(waiting)["metadata"]["resourceVersion"]
    cluster.leader("--lease-duration=3")
    space.expect_waiting(waiting, "NoAddressLeft")
    # So an answer of the first that was still on its way is refused.
    assert api.refusal(
        "PATCH", waiting, {"metadata": {"resourceVersion": before}, "status": {"a": 1}}
    )
    assert space.status(space.ask("vm-2", "pair", "two", **claiming)) == ["10.90.0.1/30"]
    eventually(lambda: space.status(claim, "ownerPod") == {"name": "vm-2"})
    space.end("vm-2")
    api.call("DELETE", claim)
    assert space.status(waiting) == ["10.90.0.1/30"]


@pytest.mark.parametrize("first", ["node", "pod"])
def test_a_nodes_subnet_is_free_only_once_the_node_and_its_pods_are_gone(
    api, cluster, space, first
):
    cluster.leader()
    subnets = [{"cidr": "10.91.0.0/23", "hostSubnet": 24}]
    space.create(udn("routed", "Layer3", space.name, subnets=subnets))
    assert space.status(space.ask("a", "routed", "one")) == ["10.91.0.3/24"]
    assert space.status(space.ask("b", "routed", "two")) == ["10.91.1.3/24"]
    events = {"node": lambda: cluster.delete("one"), "pod": lambda: space.delete_pod("a")}
    events.pop(first)()
    waiting = space.ask("c", "routed", "three")
    space.expect_waiting(waiting, "NoAddressLeft")
    events.popitem()[1]()
    assert space.status(waiting)[0].startswith("10.91.0.")


def test_a_silent_node_keeps_a_claims_address_until_its_node_is_deleted(api, cluster, space):
    cluster.leader()
    space.create(udn("vms", "Layer2", space.name, **SUBNET, ipam={"lifecycle": "Persistent"}))
    space.create(definition("other", "", space.name, type="macvlan"))
    about = {"network": f"{space.name}_vms", "interface": "net1"}
    space.create(networks.manifest("IPAMClaim", "vm", space.name, about))
    claiming = {"ipam-claim-reference": "vm"}
    address = space.status(space.ask("vm-1", "vms", **claiming))
    foreign = space.ask("web", "other")
    space.status(foreign, "otherPlugin")

    silent = {"conditions": [{"type": "Ready", "status": "Unknown"}]}
    api.call("PATCH", f"{NODES}/one/status", {"status": silent})
    space.delete_pod("vm-1")
    successor = space.ask("vm-2", "vms", "two", **claiming)
    space.expect_waiting(successor, "ClaimUnusable")
    cluster.delete("one")
    assert space.status(successor) == address
    eventually(lambda: not api.find(foreign))


def test_only_an_administrator_defines_a_localnet_network(api, command, space):
    rule = {"apiGroups": ["k8s.cni.cncf.io"], "resources": ["*"], "verbs": ["*"]}
    roles = f"/apis/rbac.authorization.k8s.io/v1/namespaces/{space.name}"
    api.call("POST", f"{roles}/roles", {"metadata": {"name": "tenant"}, "rules": [rule]})
    binding = {
        "roleRef": {"kind": "Role", "name": "tenant"},
        "subjects": [{"kind": "User", "name": "tenant"}],
    }
    api.call("POST", f"{roles}/rolebindings", {"metadata": {"name": "tenant"}, **binding})

    def refusal(user, item, verb="apply", *flags):
        words = ["kubectl", "--kubeconfig", api.kubeconfig("admin", "admin-token"), f"--as={user}"]
        words += ["--cache-dir", api.folder / "cache", verb, "-f=-", *flags]
        return attempt(*words, stdin=json.dumps(item)).stderr

    flat, office = (definition("net", each, space.name) for each in ("layer2", "localnet"))
    eventually(lambda: not refusal("tenant", flat))
    eventually(
        lambda: "may define a localnet" in refusal("tenant", office, "apply", "--dry-run=server")
    )
    api.call("PATCH", path_of(office), {"spec": office["spec"]})
    assert "may define a localnet" in refusal(
        "tenant", definition("net", "localnet", space.name, vlanID=7)
    )

    # This account's token names no node.
    asked = api.find(space.ask("web", "net"))
    asked["metadata"] = {"name": "forged"}
    agent = f"system:serviceaccount:{OWN}:ovenbird-node"
    eventually(lambda: "only its own node's" in refusal(agent, asked, "create", "--dry-run=server"))


def test_after_an_uninstall_no_finalizer_keeps_a_network(api, command, cluster, space, tmp_path):
    manager = cluster.leader()
    written = definition("written", "layer2", space.name, subnets="10.90.0.0/24")
    written["metadata"]["finalizers"] = ["example.org/theirs"]
    spec = {"network": "any", "credentialsSecretRef": {"name": "cloud"}}
    paths = [
        space.create(item)
        for item in (
            written,
            udn("own", "Layer2", space.name, **SUBNET),
            cudn(space.name, "Layer2", space.name, **SUBNET),
            networks.manifest("NeutronNetwork", "tenant", space.name, spec),
        )
    ]
    paths += [space.definition(name) for name in ("own", space.name, "tenant")]
    space.status(space.ask("web", "written"))

    def finalizers():
        return [api.find(path).get("metadata", {}).get("finalizers", []) for path in paths]

    eventually(lambda: all(finalizers()))
    values = f"--set=apiServer={api.url},podNetwork.uninstall=true"
    role = f"/apis/rbac.authorization.k8s.io/v1/clusterroles/{NAME}"
    rules = api.find(role)["rules"]
    try:
        manifests = run(*helm_template(values, "--show-only=templates/uninstall.yaml"))
        objects = api.apply(manifests, "--dry-run=server")
        [job] = containers(objects["Job", "ovenbird-release-networks"]).values()
        api.call("PATCH", role, {"rules": objects["ClusterRole", NAME]["rules"]})
        words = OVENBIRD, *job["command"][1:], *job["args"], command[-1]
        reads = cluster.count("get", "leases")
        with Daemon(tmp_path / "release.log", *words) as release:
            release.until(lambda: cluster.count("get", "leases") > reads + 1)
            assert all(finalizers())
            manager.process.terminate()
            assert release.status() == 0
    finally:
        api.call("PATCH", role, {"rules": rules})
    assert finalizers() == [["example.org/theirs"], *[[]] * 6]
