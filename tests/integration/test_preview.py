"""`ovenbird preview` against a real API server. No agent runs, so nothing is known to be in use."""

import itertools
import json

import pytest
from policy_rig import make_cluster
from rig import OVENBIRD, attempt, eventually, helm_template, run

from harness import oracle, policies, previews, random_policies
from harness.matrix import PORTS
from harness.policies import DENY_ALL, NETWORK_POLICY, allow, firewall

OBJECTS, ENDS = make_cluster()
KINDS = [kind for kind in policies.KINDS if kind != policies.QOS]
A, B = "pod/e2e-x/a", "pod/e2e-x/b"
ONLY_A = {"podSelector": {"matchLabels": {"name": "a"}}}
POLICY = """\
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: b
spec:
  podSelector:
    matchLabels: {name: b}
  ingress:
    - from:
        - podSelector:
            matchLabels: {name: a}
      ports:
        - port: 80
"""


def policy(spec, name="p"):
    return policies.manifest(NETWORK_POLICY, spec, name=name, namespace="e2e-x")


def as_list(items):
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": list(items)})


class Cluster:
    def __init__(self, api):
        self.api = api
        api.apply(run(*helm_template("--set=apiServer=https://192.0.2.1")))
        eventually(lambda: all(api.find(policies.folder(kind)) for kind in KINDS))
        for each in OBJECTS["namespaces"]:
            self.add_namespace(each)
        for number, node in enumerate(OBJECTS["nodes"]):
            self._add_node(number, node)
        for number, pod in enumerate(OBJECTS["pods"]):
            self.add_pod(pod, OBJECTS["nodes"][number % 2]["metadata"]["name"])
        self._flags = (
            "-n",
            "e2e-x",
            "--kubeconfig",
            api.kubeconfig("admin", "admin-token"),
            "--as=reader",
        )
        # It may change nothing, and may not ask the agents.
        rules = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}]
        rbac, named = "/apis/rbac.authorization.k8s.io/v1", {"metadata": {"name": "reader"}}
        api.call("POST", f"{rbac}/clusterroles", named | {"rules": rules})
        binding = {
            "roleRef": {"kind": "ClusterRole", "name": "reader"},
            "subjects": [{"kind": "User", "name": "reader"}],
        }
        api.call("POST", f"{rbac}/clusterrolebindings", named | binding)
        eventually(
            lambda: (
                self.attempt(
                    as_list(
                        [
                            policies.banp({"namespaces": {}}),
                            policies.cnp("p", {"namespaces": {}}),
                            firewall("e2e-x", *DENY_ALL),
                        ]
                    )
                ).returncode
                == 0
            )
        )

    def add_namespace(self, namespace):
        self.api.call("POST", "/api/v1/namespaces", namespace)
        folder = f"/api/v1/namespaces/{namespace['metadata']['name']}"
        self.api.call("POST", f"{folder}/serviceaccounts", {"metadata": {"name": "default"}})

    def _add_node(self, number, node):
        own = [each["address"] for each in node["status"]["addresses"]]
        values = {
            "node-subnets": {"default": [f"10.244.{number}.0/24", f"fd00:244:0:{number}::/64"]},
            "node-id": number + 2,
            "node-primary-ifaddr": {"ipv4": f"{own[0]}/24", "ipv6": f"{own[1]}/64"},
            "host-cidrs": [f"{own[0]}/24", f"{own[1]}/64"],
        }
        annotations = {f"k8s.ovn.org/{key}": json.dumps(value) for key, value in values.items()}
        status = node["status"] | {"conditions": [{"type": "Ready", "status": "True"}]}
        self.api.call(
            "POST",
            "/api/v1/nodes",
            {"metadata": node["metadata"] | {"annotations": annotations}, "status": status},
        )

    def add_pod(self, pod, node):
        folder = f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods"
        containers = [each | {"name": "main", "image": "any"} for each in pod["spec"]["containers"]]
        self.api.call("POST", folder, pod | {"spec": {"nodeName": node, "containers": containers}})
        self.api.call(
            "PATCH", f"{folder}/{pod['metadata']['name']}/status", {"status": pod["status"]}
        )

    def kubectl(self, verb, items, *more):
        flags = (
            "--kubeconfig",
            self.api.kubeconfig("admin", "admin-token"),
            "--cache-dir",
            self.api.folder / "cache",
        )
        run("kubectl", *flags, verb, "-f-", *more, stdin=as_list(items))

    def policies(self):
        return [
            each for kind in KINDS for each in self.api.call("GET", policies.folder(kind))["items"]
        ]

    def attempt(self, text, *flags):
        return attempt(OVENBIRD, "preview", *self._flags, *(flags or ["-f-"]), stdin=text)

    def preview(self, *items, flags=(), text=""):
        done = self.attempt(text or as_list(items), "-f-", "-ojson", *flags)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)


@pytest.fixture(scope="module")
def whole_cluster(target_api):
    return Cluster(target_api)


@pytest.fixture
def cluster(whole_cluster):
    yield whole_cluster
    for each in whole_cluster.policies():
        metadata = each["metadata"]
        folder = policies.folder(policies.kind_of(each), metadata.get("namespace"))
        whole_cluster.api.call("DELETE", f"{folder}/{metadata['name']}")


def warnings(answer, kind):
    return [each["message"] for each in answer["warnings"] if each["kind"] == kind]


def pairs(entries):
    return {(each["source"], each["destination"]) for each in entries}


def connections():
    def name(end):
        if end.pod:
            return "pod/{namespace}/{name}".format(**end.pod["metadata"])
        return f"node/{end.node['metadata']['name']}" if end.node else end.address

    for version, ends in ENDS.items():
        for client, server in itertools.permutations([end for end in ends if not end.name], 2):
            if (client.pod or server.pod) and not client.node:
                for port in (
                    ("TCP", PORTS[0]),
                    ("TCP", PORTS[1]),
                    ("UDP", PORTS[0]),
                    ("SCTP", PORTS[1]),
                    ("ICMP", 0),
                ):
                    yield (
                        (client, server, *port),
                        (name(client), name(server), f"IPv{version}", *port),
                    )


def test_seeded_changes_come_out_as_the_oracle_finds_after_kubectl_has_made_them(cluster):
    addresses, ways = [end.address for each in ENDS.values() for end in each], list(connections())
    before, seen = [True] * len(ways), {"closed": 0, "opened": 0}
    for seed in range(6):
        made = random_policies.as_manifests(random_policies.of_all_tiers(seed, addresses))
        for verb, items in (("apply", made), ("delete", made[seed % 2 :: 2])):
            answer = cluster.preview(*items, flags=["--delete"] * (verb == "delete"))
            cluster.kubectl(verb, items)
            now = cluster.policies()
            after = [oracle.allows(now, *way) for way, _ in ways]
            for (_, said), was, stays in zip(ways, before, after, strict=True):
                for side, has_changed in (("closed", was > stays), ("opened", was < stays)):
                    assert previews.says(answer[side], *said) == has_changed, (
                        seed,
                        verb,
                        side,
                        said,
                    )
                    seen[side] += has_changed
            before = after
    assert min(seen.values()) > 500


AS_PEOPLE_SAVE_IT = {
    "windows": "\ufeff" + POLICY.replace("\n", "\r\n"),
    "helm": "---\n# Source: a.yaml\n---\nkind: ConfigMap\napiVersion: v1\nmetadata: {name: c}\n"
    "---\nkind: NetworkPolicy\napiVersion: projectcalico.org/v3\nmetadata: {name: c}\n"
    f"---\n{POLICY}...\n---\n",
    "list": "kind: List\napiVersion: v1\nitems:\n-\n"
    + "".join(f"  {line}\n" for line in POLICY.splitlines()),
    "saved": POLICY.replace("  name: b\n", "  name: b\n  uid: x\n  creationTimestamp: null\n")
    + "  egress:\nstatus: {}\n",
    "anchors": POLICY.replace("{name: b}", "&b {name: b}").replace(
        "{name: a}", "{<<: *b, name: a}"
    ),
}


def test_files_read_the_same_however_they_were_saved(cluster, tmp_path):
    closed = cluster.preview(text=POLICY)["closed"]
    [from_a] = [each for each in closed if each["source"] == A]
    assert from_a["destination"] == B
    assert [previews.has_port(from_a["ports"], "tcp", port) for port in (79, 80, 81)] == [
        True,
        False,
        True,
    ]
    for name, text in AS_PEOPLE_SAVE_IT.items():
        assert cluster.preview(text=text)["closed"] == closed, name
    (tmp_path / "deep/.git").mkdir(parents=True)
    (tmp_path / "deep/b.YML").write_text(POLICY, "utf-16")
    for other in ("deep/.git/a.yaml", "README.md"):
        (tmp_path / other).write_text("{{")
    assert json.loads(cluster.attempt("", "-f", tmp_path, "-ojson").stdout)["closed"] == closed
    assert not cluster.policies()


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
REFUSED = {
    "there is no Kubernetes object": "# nothing\n",
    'has no field "podSelecter"; did you mean podSelector?': POLICY.replace(
        "- podSelector", "- podSelecter"
    ),
    "did you mean NetworkPolicy in networking.k8s.io/v1?": POLICY.replace("networking.k8s.io/", ""),
    "has to be text; put it in quotes": POLICY.replace("{name: a}", "{name: yes}"),
    "write a number without quotes": POLICY.replace("80", '"80"'),
    "if this is a template, render it first": POLICY.replace(
        "name: b\n", "name: {{ .Release.Name }}\n"
    ),
    "standard input:7: ": POLICY.replace("    matchLabels: {name: b}", "\tmatchLabels: {name: b}"),
    "characters that no kind can have": POLICY.replace("Network", "\uff2e\uff45\uff54work"),
    "has the bad name": POLICY.replace("name: b\n", "name: ../b\n"),
    "its aliases stand for too much": BOMB,
    "an alias stands for what it is part of": "a: &a [*a]",
    "it is nested too deeply": "a0: &a0 []\n"
    + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(300)),
    "stray text between documents": ",\n".join([json.dumps(policy(ONLY_A))] * 2),
    "spec.priority is 1001, and the most is 1000": json.dumps(
        policies.cnp("p", {"namespaces": {}}, priority=1001)
    ),
    "its name has to be default": json.dumps(
        firewall("e2e-x", *DENY_ALL) | {"metadata": {"name": "mine"}}
    ),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_would_be_refused_is_an_error(cluster, message):
    done = cluster.attempt(REFUSED[message])
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr


def test_a_pipeline_does_not_pass_when_the_agents_cannot_be_asked(cluster):
    done = cluster.attempt(POLICY, "-f-", "--fail-on-break", "-omarkdown")
    assert done.returncode == 1
    assert "**Warning:** More may be in use than is marked" in done.stdout
    assert f"| {A} | {B} | all but tcp/80 |" in done.stdout
    assert (
        cluster.attempt(as_list([policy({"ingress": [{}]})]), "-f-", "--fail-on-break").returncode
        == 0
    )


def test_losing_dns_or_the_api_server_is_called_out(cluster):
    api, dns = cluster.api, [end for end in ENDS[4] if end.pod][-1]
    port = {"name": "dns", "port": 53, "protocol": "UDP"}
    for namespace, name, address, own in (
        ("kube-system", "kube-dns", dns.address, port),
        ("default", "kubernetes", "172.19.0.9", {"name": "https", "port": 6443}),
    ):
        api.refusal(
            "POST",
            f"/api/v1/namespaces/{namespace}/services",
            {"metadata": {"name": name}, "spec": {"ports": [own]}},
        )
        content = {"addressType": "IPv4", "endpoints": [{"addresses": [address]}], "ports": [own]}
        metadata = {"name": "own", "labels": {"kubernetes.io/service-name": name}}
        api.call(
            "POST",
            f"/apis/discovery.k8s.io/v1/namespaces/{namespace}/endpointslices",
            {"metadata": metadata} | content,
        )
    answer = cluster.preview(policy(ONLY_A | {"egress": [{"ports": [{"port": 53}]}]}))
    assert warnings(answer, "dns") == [f"{A} would lose the cluster's DNS (pod/e2e-z/c on udp/53)."]
    assert "172.19.0.9 on tcp/6443" in warnings(answer, "api-server")[0]
    answer = cluster.preview(
        policy(
            ONLY_A | {"egress": [{"ports": [{"port": 53, "protocol": "UDP"}, {"protocol": "TCP"}]}]}
        )
    )
    assert not warnings(answer, "dns") + warnings(answer, "api-server")


def test_dead_rules_are_called_out(cluster):
    def rule(tier, port):
        return policy(
            ONLY_A
            | {
                "ingress": [
                    {
                        "from": [{"podSelector": {"matchLabels": {"tier": tier}}}],
                        "ports": [{"port": port}],
                    }
                ]
            }
        )

    answer = cluster.preview(rule("webb", 81))
    assert "which matches nothing. Did you mean tier=web?" in warnings(answer, "matches-nothing")[0]
    assert (
        "has the port tcp/81, which no selected pod declares"
        in warnings(answer, "undeclared-port")[0]
    )
    assert [each["kind"] for each in cluster.preview(rule("web", "main"))["warnings"]] == [
        "use-unknown"
    ]

    cluster.kubectl("apply", [rule("web", "main")])
    answer = cluster.preview(
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "labels": {"name": "other"}}}
    )
    assert (
        "NetworkPolicy e2e-x/p: It selects pods with name=a"
        in warnings(answer, "matches-nothing")[0]
    )
    assert (B, A) in pairs(answer["opened"])


@pytest.mark.parametrize(("manager", "stays"), [("kubectl", False), ("mesh-controller", True)])
def test_a_label_goes_only_if_a_manifest_had_set_it(cluster, manager, stays):
    def apply(labels):
        labelled = namespace | {"metadata": {"name": "e2e-y", "labels": labels}}
        cluster.kubectl("apply", [labelled], "--server-side", f"--field-manager={manager}")

    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "e2e-y"}}
    peer = {"namespaceSelector": {"matchLabels": {"mesh": "on"}}}
    cluster.kubectl("apply", [policy(ONLY_A | {"ingress": [{"from": [peer]}]})])
    apply({"mesh": "on"})
    closed = cluster.preview(namespace)["closed"]
    apply({})
    assert (closed == []) == stays


def test_an_apply_keeps_the_policy_types_that_the_server_filled_in(cluster):
    cluster.kubectl("apply", [policy(ONLY_A)])
    answer = cluster.preview(policy(ONLY_A | {"egress": [{"ports": [{"port": 1}]}]}))
    assert not answer["closed"]
    assert "keeps those in the cluster: Ingress" in warnings(answer, "policy-types")[0]


def test_a_name_is_an_end_of_its_own(cluster):
    cluster.kubectl("apply", [firewall("e2e-x", allow(dnsName="old.example.org"), *DENY_ALL)])
    answer = cluster.preview(firewall("e2e-x", allow(dnsName="*.example.com"), *DENY_ALL))
    assert {each["destination"] for each in answer["closed"]} == {"dns/old.example.org"}
    assert {each["destination"] for each in answer["opened"]} == {"dns/*.example.com"}


def test_an_egress_ip_closes_the_way_out_until_a_node_can_hold_it(cluster):
    spec = {
        "egressIPs": ["172.19.0.200"],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "e2e-x"}},
    } | ONLY_A
    egress = {
        "apiVersion": "k8s.ovn.org/v1",
        "kind": "EgressIP",
        "metadata": {"name": "e"},
        "spec": spec,
    }
    answer = cluster.preview(egress)
    assert pairs(answer["closed"]) == {(A, "0.0.0.0/0")}
    assert "egress-assignable" in warnings(answer, "not-enforced")[0]
    node = {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": "ovn-worker", "labels": {"k8s.ovn.org/egress-assignable": ""}},
    }
    answer = cluster.preview(egress, node)
    assert not answer["closed"]
    assert (
        "from 172.19.0.200 (EgressIP e) instead of its node's address"
        in warnings(answer, "source-address")[0]
    )


def test_a_policy_past_the_limit_allows_nothing(cluster):
    holes = [f"{n % 200 + 11}.{n // 8}.{n % 251}.1/32" for n in range(2000)]
    rule = {"from": [{"ipBlock": {"cidr": "0.0.0.0/0", "except": holes}}], "ports": [{"port": 1}]}
    answer = cluster.preview(policy(ONLY_A | {"ingress": [{"from": [{"podSelector": {}}]}, rule]}))
    assert "isolates its pods and allows nothing" in warnings(answer, "not-enforced")[0]
    assert (B, A) in pairs(answer["closed"])


def test_many_pairs_are_summed_up_by_namespace(cluster):
    count = 110
    template = {"spec": {"template": {"spec": {"containers": [{"name": "main"}]}}}}
    new = [
        {
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": {"name": f"d{n}", "namespace": "new"},
        }
        | template
        for n in range(count)
    ]
    answer = cluster.preview(
        *new, policies.manifest(NETWORK_POLICY, {"podSelector": {}}, name="p", namespace="new")
    )
    assert warnings(answer, "summary")
    within = [each for each in answer["closed"] if each["source"] == "namespace/new"]
    assert sum(each["pairs"] for each in within) == count * (count - 1)
