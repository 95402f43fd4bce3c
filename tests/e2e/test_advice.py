"""`trace` and `preview` on the mistakes that people make."""

import json

import pytest

from harness import policies
from harness.checks import eventually, open_flow
from harness.cluster import NAMESPACE
from harness.places import OTHER_PORT, PORT
from harness.recording import expect_recorded, flows
from harness.services import ports
from harness.tracing import answer_of, ovenbird
from lab import images

pytestmark = [pytest.mark.ovenbird, pytest.mark.once, pytest.mark.parallel]


def expect_summary(source, destination, *parts, verdict="dropped"):
    def attempt(_):
        traced = answer_of("trace", "-n", NAMESPACE, source, destination)
        said = " ".join([traced["summary"], *traced.get("notes", [])])
        assert traced["verdict"] == verdict and all(part in said for part in parts), said
        return traced

    return eventually(attempt, f"the trace to {destination}")


def only(name):
    return {"podSelector": {"matchLabels": {"name": name}}}


def test_port_53_without_a_protocol(make, client, near, service_of):
    source, service = f"pod/{client.name}", service_of(near)
    assert "notes" not in expect_summary(source, f"svc/{service.name}:tcp", verdict="delivered")
    make.policy(only("client") | {"egress": [{"ports": [{"port": 53}, {"port": PORT}]}]})
    traced = expect_summary(source, "svc/kube-system/kube-dns:53", "port 53 for TCP only")
    assert [(each["protocol"], each["verdict"]) for each in traced["protocols"]] == [
        ("udp", "dropped"),
        ("tcp", "delivered"),
    ]
    note = f"The client cannot resolve the name {service.name}.{NAMESPACE}"
    expect_summary(source, f"svc/{service.name}:tcp", note, verdict="delivered")


def test_a_target_port_that_no_pod_declares_is_named_first(make, client, near):
    service = make.service(selector={"name": "near"}, ports=[{"port": 80, "targetPort": PORT + 7}])
    ends = f"pod/{client.name}", f"svc/{service.name}"
    first = (
        f"The targetPort of the Service {NAMESPACE}/{service.name} is {PORT + 7}/tcp, but the pod"
    )
    expect_summary(
        *ends, "probably to a closed port", first, f"only {PORT}/tcp", verdict="delivered"
    )
    make.policy(only("near") | {"ingress": [{"ports": [{"port": PORT}]}]})
    assert expect_summary(*ends)["drop"]["message"].startswith(first)


def test_a_mistyped_label(make, client, far):
    rules = [{"from": [only("near")]}, {"from": [only("clientt")]}]
    name = make.policy(only("far") | {"ingress": rules}).split("/")[-1]
    expect_summary(
        f"pod/{client.name}",
        f"pod/{far.name}:probe-tcp",
        f"The nearest rule is ingress[1] of {NAMESPACE}/{name}: it allows pods with name=clientt, "
        f"and the pod {client.name} has name=client.",
    )


def test_workloads_names_and_headless_services(make, cluster, client, near, service_of):
    folder, labels = f"/apis/apps/v1/namespaces/{NAMESPACE}/deployments", {"name": "web"}
    pod = {"containers": [{"name": "main", "image": images.BUSYBOX, "command": ["sleep", "1d"]}]}
    template = {"metadata": {"labels": labels}, "spec": pod | {"terminationGracePeriodSeconds": 0}}
    spec = {"selector": {"matchLabels": labels}, "template": template}
    deployment = {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "web"},
        "spec": spec,
    }
    cluster.api.create(folder, deployment)
    make.callback(cluster.api.delete, f"{folder}/web")
    headless = make.service(
        clusterIP="None", selector={"name": "near"}, ports=ports(80, targetPort=PORT)
    )
    reached, source = f"Delivered to the pod {NAMESPACE}/{near.name} at", f"pod/{client.name}"
    service = service_of(near).name
    for name in (service, f"{service}.{NAMESPACE}.svc.cluster.local.", f"svc/{headless.name}"):
        expect_summary("deploy/web", f"{name}:tcp", reached, f":{PORT},", verdict="delivered")
    expect_summary(
        source, f"{headless.name}:80", "is headless, so the port stays 80", verdict="delivered"
    )
    expect_summary(source, "deployment/web:80", f"the pod {NAMESPACE}/web-", verdict="delivered")
    # The agent asks the cluster's DNS where this leads.
    services = f"/api/v1/namespaces/{NAMESPACE}/services"
    alias = {"type": "ExternalName", "externalName": headless.dns_name}
    cluster.api.create(services, {"metadata": {"name": "alias"}, "spec": alias})
    make.callback(cluster.api.delete, f"{services}/alias")
    expect_summary(source, f"alias:{PORT}", reached, verdict="delivered")

    make.policy(only("near") | {"ingress": [{"from": [only("web")]}]})
    template["metadata"]["labels"] = {"name": "site"}
    [closed] = answer_of("preview", "-n", NAMESPACE, "-f-", stdin=json.dumps(deployment))["closed"]
    assert (closed["source"], closed["in_use"]) == (f"deployment/{NAMESPACE}/web", False)


def test_a_preview_fails_a_pipeline_only_for_what_is_in_use(make, cluster, client, far):
    def preview(port, *flags):
        spec = only("far") | {"ingress": [{"ports": [{"port": port}]}]}
        text = json.dumps(policies.manifest(policies.NETWORK_POLICY, spec, name="far"))
        done = ovenbird("preview", "-n", NAMESPACE, "-f-", "-ojson", *flags, stdin=text)
        answer = json.loads(done.stdout)
        used = [each for each in answer["closed"] + answer["opened"] if each["in_use"]]
        return done.returncode, [(each["source"], each["ports_in_use"]) for each in used]

    source = f"pod/{NAMESPACE}/{client.name}"
    with open_flow(client, far.targets(OTHER_PORT)[0], far):
        assert preview(OTHER_PORT, "--fail-on-break") == (0, [])
        assert preview(PORT, "--fail-on-break") == (1, [(source, [f"tcp/{OTHER_PORT}"])])
        assert preview(PORT)[0] == 0
    assert not cluster.api.items(policies.folder(policies.NETWORK_POLICY, NAMESPACE))

    spec = only("far") | {"ingress": [{"ports": [{"port": OTHER_PORT}]}]}
    make.create(policies.manifest(policies.NETWORK_POLICY, spec, name="far", namespace=NAMESPACE))
    expect_recorded(client, far.targets(PORT)[1], port=PORT)
    assert preview(OTHER_PORT, "--delete", "--fail-on-break") == (0, [(source, [f"udp/{PORT}"])])


def test_probes_and_hairpins_are_not_in_use_since_no_policy_stops_them(make, cluster):
    service = make.service(
        selector={"name": "daemon"}, ports=[{"port": PORT}], internalTrafficPolicy="Local"
    )
    ask_itself = f"nc -w1 {service.name} {PORT} </dev/null"
    container = {
        "name": "main",
        "image": images.BUSYBOX,
        "command": [
            "sh",
            "-c",
            f"httpd -p {PORT}; for _ in $(seq 300); do {ask_itself}; sleep 1; done",
        ],
        "readinessProbe": {"tcpSocket": {"port": PORT}, "periodSeconds": 1},
    }
    labels = {"name": "daemon"}
    pod = {"containers": [container], "terminationGracePeriodSeconds": 0}
    spec = {
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod},
    }
    folder = f"/apis/apps/v1/namespaces/{NAMESPACE}/daemonsets"
    cluster.api.create(folder, {"metadata": {"name": "daemon"}, "spec": spec})
    make.callback(cluster.api.delete, f"{folder}/daemon")

    def has_both(_):
        found = flows("--verdict=allowed", port=PORT)
        found = [each for each in found if "/daemon-" in each["destination"]]
        assert len({each["source"] for each in found if each["source"].startswith("node/")}) > 1
        assert any(each["source"] == each["destination"] for each in found), found

    eventually(has_both)
    isolation = policies.manifest(policies.NETWORK_POLICY, only("daemon"), name="daemon")
    words = "preview", "-n", NAMESPACE, "-f-", "--fail-on-break"
    closed = answer_of(*words, stdin=json.dumps(isolation))["closed"]
    workload = f"daemonset/{NAMESPACE}/daemon"
    assert (workload, workload) in {(each["source"], each["destination"]) for each in closed}


def test_a_pipeline_fails_where_a_connection_may_be_to_a_denied_name(
    make, cluster, client, outside
):
    def preview(port):
        rule = policies.deny([{"protocol": "TCP", "port": port}], dnsName="www.example.org")
        text = json.dumps(policies.firewall(NAMESPACE, rule))
        done = ovenbird("preview", "-f-", "-ojson", "--fail-on-break", stdin=text)
        return done.returncode, [each["kind"] for each in json.loads(done.stdout)["warnings"]]

    with open_flow(client, outside.world(cluster.families[0])[0], outside):
        assert preview(PORT) == (1, ["use-unknown"])
        assert preview(1) == (0, [])


def test_the_role_for_inspecting_is_enough_for_a_preview(make, cluster, client):
    folder, user = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", f"{NAMESPACE}-pipeline"
    binding = {
        "metadata": {"name": user},
        "roleRef": {"kind": "ClusterRole", "name": "ovenbird-inspect"},
        "subjects": [{"kind": "User", "name": user}],
    }
    cluster.api.create(folder, binding)
    make.callback(cluster.api.delete, f"{folder}/{user}")
    subject = policies.namespace(NAMESPACE)
    egress = {"egressIPs": ["198.18.0.78"], "namespaceSelector": subject["namespaces"]}
    items = [
        policies.manifest(policies.NETWORK_POLICY, only("client"), name="client"),
        policies.cnp(user, subject),
        policies.anp(user, subject),
        policies.banp(subject),
        policies.firewall(NAMESPACE, *policies.DENY_ALL),
        {
            "apiVersion": "k8s.ovn.org/v1",
            "kind": "EgressIP",
            "metadata": {"name": user},
            "spec": egress,
        },
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}},
    ]
    text = json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
    words = "preview", "-n", NAMESPACE, "-f-", "--as", user
    answer = eventually(lambda _: answer_of(*words, stdin=text))
    assert answer["closed"]
    assert "use-unknown" not in [each["kind"] for each in answer["warnings"]]
