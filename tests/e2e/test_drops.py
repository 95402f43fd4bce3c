"""`ovenbird flows`: real packets, and what is said of them afterwards."""

import json
import signal
import subprocess
from contextlib import closing
from dataclasses import replace

import pytest

from harness import barrier, policies
from harness.browser import Browser
from harness.checks import eventually, open_flow
from harness.cluster import NAMESPACE
from harness.places import OTHER_PORT, PORT, Target
from harness.recording import expect_recorded, flows
from harness.services import CLUSTER_IP
from harness.tracing import answer_of, command, ovenbird
from lab import paths
from lab.cluster import chart, kube

pytestmark = [pytest.mark.ovenbird, pytest.mark.once, pytest.mark.parallel]


def named(pod):
    return f"pod/{NAMESPACE}/{pod.name}"


def udp(place, port, family=None):
    return Target(place.address(family or place.families[0]), port, "UDP")


def over_udp(targets):
    return next(target for target in targets if target.protocol == "UDP")


def isolate(make, pod, direction="Ingress"):
    spec = {"podSelector": {"matchLabels": pod.metadata["labels"]}, "policyTypes": [direction]}
    return f"NetworkPolicy/{NAMESPACE}/{make.policy(spec).split('/')[-1]}"


@pytest.mark.smoke
def test_a_drop_is_counted_under_the_policies_that_isolate(make, client, far):
    names = sorted([isolate(make, far), isolate(make, far)])
    barrier.wait()
    expect_recorded(client, udp(far, 1000), port=1000)
    client.send([udp(far, 1001, family) for family in far.families] * 7)

    def attempt(_):
        found = flows(port=1001)
        assert [each["count"] for each in found] == [7] * len(far.families)
        return found

    for flow, family in zip(eventually(attempt), far.families, strict=True):
        assert (flow["source"], flow["destination"]) == (named(client), named(far))
        assert flow["destinationAddress"] == far.address(family)
        assert (flow["protocol"], flow["verdict"], flow["rule"]) == ("udp", "dropped", "ingress")
        assert flow["objects"] == names
        assert all(name.replace("/", " ", 1) in flow["cause"] for name in names)
    [line] = [
        each
        for each in kube.kubectl("ovenbird", "flows", "-n", NAMESPACE).splitlines()
        if "udp/1001" in each
    ]
    assert line.split()[1:6] == [
        named(client),
        named(far),
        "udp/1001",
        "dropped",
        str(7 * len(far.families)),
    ]
    series = f'namespace="{NAMESPACE}",policy="{",".join(names)}",reason="policy"'
    assert series in far.node.run("curl", "-sf", "http://127.0.0.1:9410/metrics")


def test_each_cause_is_named(make, cluster, client, near, far, outside, service_of):
    family = cluster.families[0]
    empty = make.service()
    local = make.service(far, internalTrafficPolicy="Local")
    for service, reason in ((empty, "no-endpoints"), (local, "no-local-endpoints")):
        target = over_udp(service.targets(CLUSTER_IP))
        drop = expect_recorded(
            client, target, reason=reason, destination=f"svc/{NAMESPACE}/{service.name}"
        )
        assert drop["objects"] == [f"Service/{NAMESPACE}/{service.name}"]
    expect_recorded(client, replace(target, port=1002), reason="no-service", port=1002)
    # Of the other node's subnet, and of no node's.
    for port, address in ((1003, "10.244.1.254"), (1004, "10.244.200.1")):
        expect_recorded(
            client, Target(address, port, "UDP"), reason="no-route", destination=address
        )
    spoofed = expect_recorded(client, udp(far, 1005), near.address(family), reason="spoofed")
    assert spoofed["source"] == named(client)

    world = over_udp(outside.world(family))
    make.create(
        policies.firewall(
            NAMESPACE, policies.allow(cidrSelector="192.0.2.0/24"), *policies.DENY_ALL
        )
    )
    drop = expect_recorded(client, world, reason="egress-firewall", rule="egress[1]")
    assert (drop["destination"], drop["objects"]) == (
        world.address,
        [f"EgressFirewall/{NAMESPACE}/default"],
    )
    expect_recorded(client, udp(far.node, 1006), port=1006, destination=f"node/{far.node}")
    # Anyone can list an address in a Service, which then has only its own ports there.
    listed = make.service(externalIPs=["198.18.0.77"]).spec["externalIPs"][0]
    barrier.wait()
    expect_recorded(client, Target(listed, 1014, "UDP"), port=1014, destination=listed)

    isolate(make, client, "Egress")
    service = service_of(far)
    drop = expect_recorded(
        client, over_udp(service.targets(CLUSTER_IP)), service=f"svc/{NAMESPACE}/{service.name}"
    )
    assert (drop["destination"], drop["reason"], drop["rule"]) == (named(far), "policy", "egress")


def test_a_connection_is_allowed_only_if_both_ends_allow_it(make, client, near, far, outside):
    service = make.service(near)
    target = service.targets(CLUSTER_IP)[0]
    isolate(make, far)
    barrier.wait()
    expect_recorded(client, udp(far, 1007), port=1007)
    world = outside.world(target.family)[0]
    with (
        open_flow(client, target, near),
        open_flow(client, target, near),
        open_flow(client, world, outside),
    ):
        allowed = flows("--verdict=allowed", source=named(client))
    assert {
        (each["destination"], each.get("service"), each["port"], each["count"], each["cause"])
        for each in allowed
        if each["protocol"] == "tcp" and each["destination"] != named(far)
    } == {
        (named(near), f"svc/{NAMESPACE}/{service.name}", PORT, 2, ""),
        (world.address, None, PORT, 1, ""),
    }
    assert 1007 not in [each["port"] for each in allowed]
    assert not flows("--pod", near.name, port=1007)


def test_a_connection_that_a_policy_has_cut_is_no_longer_allowed(make, client, near):
    target = near.targets(OTHER_PORT)[1]
    with open_flow(client, target, near) as connection:
        assert flows("--verdict=allowed", protocol="udp", port=OTHER_PORT)
        isolate(make, near)

        def is_cut(_):
            connection.socket.send(b'{"token": ""}')
            assert flows("--verdict=dropped", protocol="udp", port=OTHER_PORT, reason="policy")

        eventually(is_cut)
        assert not flows("--verdict=allowed", protocol="udp", port=OTHER_PORT)


def test_following_shows_what_is_new_and_leaves_nothing(make, cluster, client, near, far):
    isolate(make, far)
    expect_recorded(client, udp(far, 1008), port=1008)
    words = command("flows", "-n", NAMESPACE, "--follow", "-o", "json")
    with subprocess.Popen(
        ["timeout", "--foreground", "120", *words], env=kube.environment(), stdout=subprocess.PIPE
    ) as follower:

        def read_until(port):
            for line in follower.stdout:
                if found := [each for each in json.loads(line)["flows"] if each["port"] == port]:
                    return [(each["verdict"], each["count"]) for each in found]
            return None

        assert read_until(1008)
        for _ in range(2):
            client.send([udp(far, 1009)])
            assert read_until(1009) == [("dropped", 1)]
        with closing(client.connect(near.targets(OTHER_PORT)[0])):
            assert read_until(OTHER_PORT) == [("allowed", 1)]
        follower.send_signal(signal.SIGINT)
    assert follower.returncode == 0
    assert not cluster.api.items(f"/apis/ovenbird.io/v1alpha1/namespaces/{NAMESPACE}/flowqueries")


def test_rbac_decides_whose_flows_a_user_sees(make, cluster, client, far):
    isolate(make, far)
    expect_recorded(client, udp(far, 1010), port=1010)
    user = ("--as", f"{NAMESPACE}-tenant")
    assert (
        "that takes the ClusterRole ovenbird-flows"
        in ovenbird("flows", "-n", NAMESPACE, *user).stderr
    )
    for namespace in (NAMESPACE, "default"):
        folder = f"/apis/rbac.authorization.k8s.io/v1/namespaces/{namespace}/rolebindings"
        binding = {
            "metadata": {"generateName": "tenant-"},
            "roleRef": {"kind": "ClusterRole", "name": "edit"},
            "subjects": [{"kind": "User", "name": user[1]}],
        }
        made = cluster.api.create(folder, binding)
        make.callback(cluster.api.delete, f"{folder}/{made['metadata']['name']}")
    assert eventually(lambda _: flows(*user, port=1010))
    assert eventually(lambda _: answer_of("flows", "-n", "default", *user))["flows"] == []
    for scope in (("-A",), ("-n", "kube-system")):
        done = ovenbird("flows", *scope, *user)
        assert (done.returncode, done.stdout) == (1, "")
        assert "you may not see the flows of" in done.stderr
    assert 1010 in [each["port"] for each in answer_of("flows", "-A")["flows"]]


def test_the_page_in_a_browser(make, client, near, far):
    markup = "<img src=x onerror=alert(1)></script>&amp;"
    rule = policies.from_("Deny", policies.namespace(NAMESPACE), name=markup)
    make.create(
        policies.cnp(f"{NAMESPACE}-page", policies.namespace(NAMESPACE, name="far"), ingress=[rule])
    )
    barrier.wait()
    expect_recorded(client, udp(far, 1011), port=1011, reason="cluster-policy")
    with open_flow(client, near.targets()[0], near):
        page = ovenbird("flows", "-n", NAMESPACE, "-o", "html").stdout
    with Browser(page) as browser:

        def rows():
            return browser.each("tbody tr", "[...e.cells].map(cell => cell.textContent)")

        def lit_edges():
            style = "getComputedStyle(e)"
            return browser.each(".edge:not(.faded)", f"[e.textContent, {style}.strokeDasharray]")

        every_row = rows()
        assert {row[4] for row in every_row} == {"allowed", "dropped"}
        assert {("dropped" in title, dashes != "none") for title, dashes in lit_edges()} == {
            (True, True),
            (False, False),
        }
        browser.click(f'.box[data-name="{named(near)}"]')
        assert 0 < len(rows()) < len(every_row)
        assert all(near.name in row[1] + row[2] for row in rows())
        browser.click(".box.chosen")
        browser.type("#filter", "UDP/1011 dropped")
        [row] = rows()
        assert markup in row[6]
        [(title, _)] = lit_edges()
        assert title.startswith(f"{named(client)} to {named(far)}")
        assert not browser.each("img", "e.outerHTML")
        assert not browser.complaints()


def test_a_flood_hides_no_other_drop(make, cluster, node1, client, near):
    flooder = make.pod("flooder", node1)
    isolate(make, near)
    barrier.wait()
    expect_recorded(client, udp(near, 1012), port=1012)
    flood = [udp(near, port) for port in range(20_000, 22_000)]

    def is_throttled(_):
        flooder.send(flood)
        listed = node1.run("ovs-ofctl", "dump-flows", "br-int", "table=250")
        assert f"nw_src={flooder.address(cluster.families[0])} " in listed

    eventually(is_throttled)
    expect_recorded(client, udp(near, 1013), port=1013)  # the shared meter has room again
    for port in range(1020, 1030):
        flooder.send(flood)
        client.send([udp(near, port)])

    def has_each_drop(_):
        answer = answer_of("flows", "-n", NAMESPACE, "--verdict=dropped")
        assert {1012, *range(1020, 1030)} <= {each["port"] for each in answer["flows"]}
        assert answer["skipped"] > 0
        return answer

    answer = eventually(has_each_drop)
    recorded = sum(each["count"] for each in answer["flows"] if each["source"] == named(flooder))
    assert 100 <= recorded < len(flood)
    assert any("skipped" in note and node1.name in note for note in answer["notes"])


@pytest.mark.long
def test_queries_past_the_limit_are_deleted(make, cluster):
    folder = f"/apis/ovenbird.io/v1alpha1/namespaces/{NAMESPACE}/flowqueries"
    make.callback(cluster.api.delete, folder)
    query = {
        "apiVersion": "ovenbird.io/v1alpha1",
        "kind": "FlowQuery",
        "spec": {"verdict": "dropped"},
    }
    for number in range(80):
        cluster.api.create(folder, query | {"metadata": {"name": f"q{number:02}"}})

    def has_the_first(_):
        names = [each["metadata"]["name"] for each in cluster.api.items(folder)]
        assert names == [f"q{number:02}" for number in range(64)]

    eventually(has_the_first)
    assert answer_of("flows", "-n", "default")["flows"] == []


@pytest.mark.long
@pytest.mark.parametrize("program", ["ovn-controller", "ovs-vswitchd", "ovenbird node"])
def test_drops_are_recorded_again_after_a_restart(make, client, near, zone1, program):
    isolate(make, near)
    before, after = (1100 + len(program) * 2 + step for step in (0, 1))
    expect_recorded(client, udp(near, before), port=before)
    zone1.kill(program)
    expect_recorded(client, udp(near, after), port=after, reason="policy")
    amended = zone1.node.run("ovs-ofctl", "dump-flows", "br-int", "table=53,reg8=0x20000/0x20000")
    assert amended.count("resubmit(,250)") == 1


@pytest.mark.long
@pytest.mark.alone
def test_the_chart_turns_each_history_on_and_off(cluster, make, client, near, far):
    def change(*values):
        release = "ovenbird", paths.CHART, "--namespace", chart.NAMESPACE
        kube.helm(
            "upgrade", *release, "--reuse-values", *(f"--set=flows.{each}" for each in values)
        )
        chart.wait_until_ready(cluster.options)

    change("recordAllowed=true", "recordDrops=false")
    make.callback(change, "recordAllowed=false", "recordDrops=true")
    with open_flow(client, near.targets()[0], near):
        eventually(lambda _: flows("--verdict=allowed", port=PORT)[0])
    client.node.run("ovs-appctl", "dpctl/flush-conntrack")
    assert flows("--verdict=allowed", source=named(client), destination=named(near))
    notes = ovenbird("flows", "-n", NAMESPACE, "--since=1h").stderr
    assert "does not record drops" in notes
    assert "the history of allowed connections is complete only since" in notes
    isolation = policies.manifest(policies.NETWORK_POLICY, {"podSelector": {}}, name="all")
    answer = answer_of("preview", "-n", NAMESPACE, "-f-", stdin=json.dumps(isolation))
    assert "short-history" in [each["kind"] for each in answer["warnings"]]
    assert "controller" not in client.node.run("ovs-ofctl", "dump-flows", "br-int", "table=250")
