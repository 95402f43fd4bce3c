"""What the chart reads from a real API server, and what that server makes of its accounts."""

import json
import re
import ssl
import urllib.error
import urllib.request
from contextlib import ExitStack

import pytest
from rig import CHART, PATIENCE, attempt, eventually, helm_template, run

# Other modules install the chart in its usual namespace, where it would be found.
NAMESPACE = "chart"
APPS = f"/apis/apps/v1/namespaces/{NAMESPACE}"
SLICES = "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices"
FLOW_CONTROL = "/apis/flowcontrol.apiserver.k8s.io/v1"
SERVER = "--set=apiServer=https://192.0.2.1:6443"


@pytest.fixture(scope="module", autouse=True)
def namespace(api):
    api.call("POST", "/api/v1/namespaces", {"metadata": {"name": NAMESPACE}})
    eventually(lambda: api.find("/apis/networking.k8s.io/v1/servicecidrs/kubernetes"))
    eventually(lambda: api.find("/api/v1/namespaces/kube-public"))


@pytest.fixture
def create(api):
    """Makes objects that last for one test."""
    with ExitStack() as stack:

        def create(collection, name, **fields):
            api.call("POST", collection, {"metadata": {"name": name}, **fields})
            stack.callback(api.call, "DELETE", f"{collection}/{name}")

        yield create


def kubeadm_config(create, text):
    configs = "/api/v1/namespaces/kube-system/configmaps"
    create(configs, "kubeadm-config", data={"ClusterConfiguration": text})


def endpoints(create, family, *addresses):
    ends = [{"addresses": [address]} for address in addresses]
    ports = [{"name": "https", "port": 8443}]
    create(SLICES, "kubernetes", addressType=family, endpoints=ends, ports=ports)


def workload(create, collection, name, *args):
    pod = {"containers": [{"name": "main", "image": "unused", "args": args}]}
    template = {"metadata": {"labels": {"app": name}}, "spec": pod}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template}
    create(collection, name, spec=spec)


def try_install(api, *arguments):
    command = ["helm", "install", "ovenbird", CHART, f"--namespace={NAMESPACE}", "--output=json"]
    command += [f"--kubeconfig={api.kubeconfig('admin', 'admin-token')}", "--dry-run=server"]
    # Other modules leave the chart's ClusterRoles behind.
    command += ["--take-ownership", "--disable-openapi-validation"]
    return attempt(*command, *arguments, env={"KUBECACHEDIR": str(api.folder / "cache")})


class Release:
    def __init__(self, api, *arguments):
        done = try_install(api, *arguments)
        assert done.returncode == 0, done.stderr
        release = json.loads(done.stdout)
        self._manifest, self.notes = release["manifest"], release["info"]["notes"]

    def has(self, name):
        return f"\n  name: {name}\n" in self._manifest

    def flag(self, name):
        """The value that the agent and the cluster manager both get."""
        one, other = re.findall(f'"--{name}=(.*)"', self._manifest) or (None, None)
        assert one == other
        return one


def test_a_kubeadm_cluster_needs_no_values(api, create):
    kubeconfig = 'clusters:\n- cluster:\n    server: https://api.example.org:6443\n  name: ""\n'
    configs = "/api/v1/namespaces/kube-public/configmaps"
    create(configs, "cluster-info", data={"kubeconfig": kubeconfig})
    kubeadm_config(
        create,
        "controlPlaneEndpoint: other.example.org\n"
        "networking:\n  podSubnet: fd00:77::/56,10.77.0.0/16\n  serviceSubnet: 10.96.0.0/16\n",
    )
    workload(create, "/apis/apps/v1/namespaces/kube-system/daemonsets", "kube-proxy")
    release = Release(api)
    assert release.flag("k8s-apiserver") == "https://api.example.org:6443"
    assert release.flag("cluster-subnets") == "fd00:77::/56/64,10.77.0.0/16/24"
    assert release.flag("k8s-service-cidrs") is None
    assert "10.96.0.0/16 (from the cluster's ServiceCIDRs)" in release.notes
    assert "delete daemonset kube-proxy" in release.notes


def test_policies_crds_are_installed_unless_the_cluster_has_them_from_elsewhere(api):
    name = "egressqoses.k8s.ovn.org"
    path = f"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{name}"
    api.apply(run(*helm_template(SERVER, "-s=templates/egress*-crd.yaml")))
    assert not Release(api, SERVER).has(name)

    ours = {"meta.helm.sh/release-name": "ovenbird", "meta.helm.sh/release-namespace": NAMESPACE}
    api.call("PATCH", path, {"metadata": {"annotations": ours}})
    assert Release(api, SERVER).has(name)
    assert not Release(api, SERVER, "--set=policy.installCRDs=false").has(name)
    api.call("DELETE", path)
    eventually(lambda: not api.find(path))
    assert Release(api, SERVER).has(name)


def test_kubeadms_endpoint_gets_its_port_and_small_ranges_get_small_parts(api, create):
    networking = "networking: {podSubnet: '10.77.0.0/24,fd00:77::/112'}"
    kubeadm_config(create, f"controlPlaneEndpoint: 2001:db8::5\n{networking}")
    release = Release(api)
    assert release.flag("k8s-apiserver") == "https://[2001:db8::5]:6443"
    assert release.flag("cluster-subnets") == "10.77.0.0/24/26,fd00:77::/112/120"


def test_without_kubeadm_the_only_api_server_is_taken(api, create):
    endpoints(create, "IPv6", "2001:db8::7")
    release = Release(api)
    assert release.flag("k8s-apiserver") == "https://[2001:db8::7]:8443"
    assert release.flag("cluster-subnets") == "10.244.0.0/16/24"
    assert "ovenbird check" in release.notes
    assert "kube-proxy" not in release.notes


def test_none_is_picked_from_several_api_servers(api, create):
    endpoints(create, "IPv4", "192.0.2.1", "192.0.2.2")
    assert "set apiServer to the API server's own URL" in try_install(api).stderr


@pytest.mark.parametrize(
    ("kind", "name"), [("deployments", "cluster-manager"), ("daemonsets", "node")]
)
def test_the_pod_ranges_that_run_are_kept(api, create, kind, name):
    kubeadm_config(create, "networking: {podSubnet: 10.77.0.0/16}")
    flags = "--cluster-subnets=10.1.0.0/16/24", "--cluster-subnets=10.2.0.0/16/25,fd02::/48/64"
    workload(create, f"{APPS}/{kind}", f"ovenbird-{name}", *flags)
    assert Release(api, SERVER).flag("cluster-subnets") == "10.2.0.0/16/25,fd02::/48/64"


def test_given_values_come_before_found_ones(api, create):
    kubeadm_config(create, "controlPlaneEndpoint: a.test\nnetworking: {podSubnet: 10.77.0.0/16}")
    # A given Service range may overlap the cluster's own.
    given = "--set=clusterSubnets={10.3.0.0/16/24},serviceCIDRs={10.96.0.0/12}"
    release = Release(api, SERVER, given)
    assert release.flag("k8s-apiserver") == "https://192.0.2.1:6443"
    assert release.flag("cluster-subnets") == "10.3.0.0/16/24"
    assert release.flag("k8s-service-cidrs") == "10.96.0.0/12"


def test_the_clusters_service_ranges_are_kept_clear(api):
    refusal = try_install(api, SERVER, "--set=clusterSubnets={10.96.128.0/17}").stderr
    assert "overlaps 10.96.0.0/16 of Services (from the cluster's ServiceCIDRs)" in refusal
    refusal = try_install(api, "--set=apiServer=https://10.96.0.1").stderr
    assert "is in the Service range 10.96.0.0/16" in refusal


def test_requests_reach_their_priority_levels(api, create):
    only = "--show-only=templates/flow-control.yaml"
    manifests = run(*helm_template(SERVER, only, f"--namespace={NAMESPACE}"))
    accounts = f"/api/v1/namespaces/{NAMESPACE}/serviceaccounts"
    tokens = {}
    for name in ("ovenbird-node", "ovenbird-cluster-manager", "other"):
        create(accounts, name)
        reply = api.call("POST", f"{accounts}/{name}/token", {"spec": {}})
        tokens[name] = reply["status"]["token"]
    trust = ssl.create_default_context(cafile=api.folder / "ca.crt")
    client = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=trust)
    )

    def classified(account, path):
        """The names of the schema and the level. They are chosen before rights are checked."""
        headers = {"Authorization": f"Bearer {tokens[account]}"}
        try:
            reply = client.open(
                urllib.request.Request(api.url + path, None, headers), None, PATIENCE
            )
        except urllib.error.HTTPError as refusal:
            reply = refusal
        with reply:
            kinds = "FlowSchema", "PriorityLevel"
            return tuple(names.get(reply.headers[f"X-Kubernetes-PF-{k}-UID"]) for k in kinds)

    earlier = api.find(f"{FLOW_CONTROL}/flowschemas/ovenbird-node")
    made = api.apply(manifests)
    names = {
        each["metadata"]["uid"]: each["metadata"]["name"]
        for kind in ("flowschemas", "prioritylevelconfigurations")
        for each in api.call("GET", f"{FLOW_CONTROL}/{kind}")["items"]
    }
    try:
        lease = (
            f"/apis/coordination.k8s.io/v1/namespaces/{NAMESPACE}/leases/ovenbird-cluster-manager"
        )
        own = "ovenbird-node", "ovenbird-node"
        leader = "ovenbird-leader-election", "leader-election"
        eventually(lambda: classified("ovenbird-node", "/api/v1/nodes") == own)
        eventually(lambda: classified("ovenbird-cluster-manager", lease) == leader)
        assert classified("ovenbird-node", f"/api/v1/namespaces/{NAMESPACE}/pods") == own
        usual = "service-accounts", "workload-low"
        assert classified("ovenbird-cluster-manager", "/api/v1/nodes") == usual
        assert classified("other", lease) == usual
    finally:
        if earlier:
            api.apply(run(*helm_template(SERVER, only)))
        else:
            for kind, name in made:
                api.call("DELETE", f"{FLOW_CONTROL}/{kind.lower()}s/{name}")
