"""What `status`, `trace` and `check` say when they cannot answer, and how they are completed."""

import http.server
import json
import shlex
import threading

import pytest
from rig import BUILD, ENVIRONMENT, OVENBIRD, attempt, eventually, helm_template, run

SHOP = "/api/v1/namespaces/shop"


@pytest.fixture(scope="module")
def admin(api):
    """The flags for a namespace with a few objects, on a node without an agent."""
    api.apply(run(*helm_template("--set=apiServer=https://192.0.2.1")))
    api.call("POST", "/api/v1/namespaces", {"metadata": {"name": "shop"}})
    api.call("POST", f"{SHOP}/serviceaccounts", {"metadata": {"name": "default"}})
    api.call("POST", "/api/v1/nodes", {"metadata": {"name": "lonely"}})
    for name, node in (("web", "lonely"), ("starting", "lonely"), ("homeless", "")):
        spec = {"nodeName": node, "containers": [{"name": "main", "image": "any"}]}
        api.call("POST", f"{SHOP}/pods", {"metadata": {"name": name}, "spec": spec})
    labels = {"app.kubernetes.io/name": "ovenbird", "app.kubernetes.io/component": "node"}
    impostor = {"metadata": {"name": "no-agent", "labels": labels}, "spec": spec}
    api.call("POST", f"{SHOP}/pods", impostor)
    api.call("PATCH", f"{SHOP}/pods/web/status", {"status": {"podIPs": [{"ip": "10.244.0.3"}]}})
    ports = [{"name": "sql", "port": 5432}, {"name": "metrics", "port": 9187}]
    for name, spec in (("db", {}), ("peers", {"clusterIP": "None"})):
        body = {"metadata": {"name": name}, "spec": spec | {"ports": ports}}
        api.call("POST", f"{SHOP}/services", body)
    yield ["-n", "shop", "--kubeconfig", str(api.kubeconfig("admin", "admin-token"))]
    api.call("DELETE", "/api/v1/nodes/lonely")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("pod/wbe svc/db:sql", "there is no Pod wbe in the namespace shop; did you mean web?"),
        ("pod/web node/nowhere", "there is no Node nowhere"),
        ("web svc/db", "there is no Service web in the namespace shop"),
        ("deploy/web svc/db", "there is no Deployment web in the namespace shop"),
        ("pod/web svc/db:sql --timeout soon", "is not a length of time such as 30s"),
        ("pod/web svc/db:sql --as nobody", 'User "nobody" cannot get resource "pods"'),
        ("pod/web pod/../secrets", "is none of pod/NAME"),
        (
            "pod/starting pod/web",
            "shop/starting has no address yet: it is still starting on lonely",
        ),
        ("pod/web pod/homeless", "has no address yet: it is not scheduled"),
        ("pod/web svc/db", "several ports; add one of them after a colon: 5432/TCP sql, 9187/TCP"),
        ("pod/web svc/db:http", "has no such port, only 5432/TCP sql"),
        ("pod/web 192.0.2.1:70000", "is none of pod/NAME"),
        ("pod/web svc/peers:sql", "the Service shop/peers has no ready pod"),
        ("svc/db pod/web", "the Service shop/db has no ready pod"),
        ("pod/web fd00::1", "have no address family in common"),
        ("pod/web svc/db:sql --family IPv6", "pod shop/web has no IPv6 address"),
        ("203.0.113.9 svc/db:sql --via lonely", "so the outside cannot reach it"),
        ("pod/web svc/db:sql -o yaml", "is not one of text, json, mermaid, html"),
        ("pod/web svc/db:sql --context other", "other"),
        ("pod/web svc/db:5432", "the agent on lonely is down: the node has no ovenbird-node pod"),
    ],
)
def test_a_trace_that_cannot_be_made_says_why(admin, words, message):
    done = attempt(OVENBIRD, "trace", *admin, *words.split())
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr
    assert done.stderr.count("\n") == 1


def test_the_watch_of_an_inquiry_is_repeated_while_the_server_is_busy(tmp_path):
    node = {"metadata": {"name": "a", "annotations": {"k8s.ovn.org/node-subnets": "{}"}}}
    watches = [
        (429, {"message": "storage is initializing"}),
        (200, {"type": "ERROR", "object": {"code": 429, "message": "storage is initializing"}}),
        (200, {"type": "MODIFIED", "object": {"status": {"agent": {"sync": "synced"}}}}),
    ]

    class BusyServer(http.server.BaseHTTPRequestHandler):
        def reply(self, status, body):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode() + b"\n")

        def do_GET(self):
            if "watch=true" in self.path:
                self.reply(*watches.pop(0))
            else:
                self.reply(200, {"items": [node] if "/nodes?" in self.path else []})

        def do_POST(self):
            self.reply(201, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    with http.server.HTTPServer(("127.0.0.1", 0), BusyServer) as server:
        threading.Thread(target=server.serve_forever).start()
        cluster = {"server": f"http://127.0.0.1:{server.server_port}"}
        kubeconfig = {
            "clusters": [{"name": "busy", "cluster": cluster}],
            "contexts": [{"name": "busy", "context": {"cluster": "busy"}}],
            "current-context": "busy",
        }
        (tmp_path / "config").write_text(json.dumps(kubeconfig))
        try:
            done = attempt(OVENBIRD, "status", "-o", "json", "--kubeconfig", tmp_path / "config")
        finally:
            server.shutdown()
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["nodes"][0]["sync"] == "synced"
    assert not watches


def test_rbac_decides_who_may_ask(api, admin):
    token = api.call("POST", f"{SHOP}/serviceaccounts/default/token", {"spec": {}})["status"]
    user = ["-n", "shop", "--kubeconfig", api.kubeconfig("visitor", token["token"])]

    def grant(role):
        binding = {
            "metadata": {"name": f"visitor-{role}"},
            "roleRef": {"kind": "ClusterRole", "name": role},
            "subjects": [{"kind": "ServiceAccount", "name": "default", "namespace": "shop"}],
        }
        api.call("POST", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", binding)

    def refusal():
        return attempt(OVENBIRD, "trace", *user, "pod/web", "svc/db:sql").stderr

    assert 'cannot get resource "pods"' in refusal()
    rules = [{"apiGroups": [""], "resources": ["pods", "services", "nodes"], "verbs": ["get"]}]
    roles = "/apis/rbac.authorization.k8s.io/v1/clusterroles"
    api.call("POST", roles, {"metadata": {"name": "reader"}, "rules": rules})
    grant("reader")
    eventually(lambda: "that takes the ClusterRole ovenbird-inspect" in refusal())
    grant("ovenbird-inspect")
    eventually(lambda: "the agent on lonely is down" in refusal())
    assert json.loads(run(OVENBIRD, "status", *user, "-o", "json"))["egressIPs"] == []
    assert "is not installed in this cluster" in attempt(OVENBIRD, "check", *user).stderr


def test_status_gives_the_last_error_of_an_agent_that_keeps_ending(api, admin):
    annotations = {"k8s.ovn.org/node-subnets": "{}"}
    api.call("POST", "/api/v1/nodes", {"metadata": {"name": "sick", "annotations": annotations}})
    pods = "/api/v1/namespaces/ovenbird/pods"
    labels = {"app.kubernetes.io/name": "ovenbird", "app.kubernetes.io/component": "node"}
    spec = {
        "nodeName": "sick",
        "serviceAccountName": "ovenbird-node",
        "containers": [{"name": "agent", "image": "any"}],
    }
    api.call(
        "POST", pods, {"metadata": {"name": "ovenbird-node-sick", "labels": labels}, "spec": spec}
    )
    agent = {
        "name": "agent",
        "state": {"waiting": {"reason": "CrashLoopBackOff"}},
        "lastState": {
            "terminated": {"exitCode": 1, "message": "starting\novenbird: eth0 has no address\n"}
        },
    }
    api.call(
        "PATCH", f"{pods}/ovenbird-node-sick/status", {"status": {"containerStatuses": [agent]}}
    )
    try:
        assert "its last error: ovenbird: eth0 has no address" in run(OVENBIRD, "status", *admin)
    finally:
        api.call("DELETE", f"{pods}/ovenbird-node-sick?gracePeriodSeconds=0")
        api.call("DELETE", "/api/v1/nodes/sick")


def test_flows_without_an_answer_are_an_error_and_not_an_empty_list(admin):
    done = attempt(OVENBIRD, "flows", *admin, "--timeout=1s", "-o", "json")
    assert (done.returncode, done.stdout) == (1, "")
    assert "No answer has come from any node within 1 s" in done.stderr


def test_status_says_what_a_resource_waits_for(space, admin):
    space.start()
    spec = {"centralRef": {"name": "absent"}, "nodeSelector": {"a": "b"}}
    space.create("ovnchassis", "rack", spec=spec)
    status = (OVENBIRD, "status", *admin, "-n", space.name)
    space.until(lambda: "OVNCentral absent" in run(*status))
    [resource] = json.loads(run(*status, "-o", "json"))["resources"]
    assert (resource["kind"], resource["name"], resource["ready"]) == ("OVNChassis", "rack", False)


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("tr", "trace"),
        ("trace --fa", "--family"),
        ("trace -o ", "text json mermaid html"),
        ("trace FLAGS ", "pod/ deploy/ svc/ node/"),
        ("trace FLAGS pod/web svc/d", "svc/db"),
        ("check FLAGS --nodes lo", "lonely"),
    ],
)
def test_bash_and_kubectl_complete(admin, line, offered):
    line = line.replace("FLAGS", shlex.join(admin))
    script = """source <(ovenbird completion bash)
        COMP_LINE="ovenbird $0" COMP_POINT=999; _ovenbird; echo "${COMPREPLY[@]}" """
    path = {"PATH": f"{BUILD}/bin:{ENVIRONMENT['PATH']}"}
    assert run("bash", "-c", script, line, env=path).split() == offered.split()
    by_kubectl = run("kubectl", "__complete", "ovenbird", *line.split(" "), env=path)
    assert by_kubectl.split()[:-1] == offered.split()
