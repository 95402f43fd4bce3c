"""Registration, ownership and deletion on a target cluster, shown on an OVNCentral."""

import signal

from operator_rig import encoded, ready_central
from target_rig import EDGE, REMOTE_CHILDREN

CENTRAL = "ovncentrals", "core"
UNAVAILABLE = "TLSReady", "TargetClusterUnavailable"
CLAIMS = "persistentvolumeclaims"
KINDS = (
    "statefulsets",
    "deployments",
    "services",
    "configmaps",
    "secrets",
    "cronjobs",
    CLAIMS,
    "poddisruptionbudgets",
)


def children(space):
    """Without those that are ending: nothing here takes a claim's finalizer off."""
    return {
        (plural, each["metadata"]["name"]): each["metadata"]
        for plural in KINDS
        for each in space.all(plural)
        if "deletionTimestamp" not in each["metadata"]
    }


def add_claim(target):
    """As the StatefulSet's controller would."""
    [template] = target.get("statefulsets", "core-nb")["spec"]["volumeClaimTemplates"]
    target.create(
        CLAIMS, "db-core-nb-0", {"labels": template["metadata"]["labels"]}, spec=template["spec"]
    )


def test_children_live_on_the_target_and_go_with_their_resource(space, target):
    space.start()
    central = ready_central(space, on=target, relay={"replicas": 1}, **EDGE)
    add_claim(target)
    assert central["metadata"]["finalizers"] == [REMOTE_CHILDREN]
    assert not children(space)
    made = children(target)
    assert {plural for plural, _ in made} == set(KINDS)
    owner = target.owner_labels("OVNCentral", "core")
    assert [key for key, each in made.items() if not each["labels"].items() >= owner.items()] == [
        (CLAIMS, "core-backup")
    ]
    assert not any("ownerReferences" in each for each in made.values())

    target.patch("statefulsets", "core-sb", spec={"replicas": 1})
    target.until(lambda: target.get("statefulsets", "core-sb")["spec"]["replicas"] == 3)
    space.pass_over(*CENTRAL)
    before = target.writes()
    space.kill()
    space.start()
    space.until(lambda: space.metric("event_to_commit_seconds_count"))
    space.pass_over(*CENTRAL)
    assert target.writes() == before

    target.create("secrets", "of-another", {"labels": target.owner_labels("OVNCentral", "other")})
    space.delete(*CENTRAL)
    space.until(lambda: not space.find(*CENTRAL) and not space.names("controllerrevisions"))
    assert set(children(target)) == {(CLAIMS, "core-backup"), ("secrets", "of-another")}

    target.patch(CLAIMS, "db-core-nb-0", metadata={"finalizers": None})
    ready_central(space, on=target, **EDGE)
    assert children(target)[CLAIMS, "core-backup"]["uid"] == made[CLAIMS, "core-backup"]["uid"]


def test_what_is_wrong_with_a_registration_is_said_and_nothing_is_written(space, target, tmp_path):
    operator = space.start()
    target.unregister()
    space.create(*CENTRAL, spec=EDGE)
    space.condition(*CENTRAL, *UNAVAILABLE, "cluster not found")
    marker, token = tmp_path / "has-run", tmp_path / "token"
    token.write_text(target.token)
    program = {
        "apiVersion": "client.authentication.k8s.io/v1",
        "command": "touch",
        "args": [str(marker)],
    }
    files = {"tokenFile": str(token), "client-certificate": "/a", "client-key": "/a"}
    users = files | {"exec": program, "auth-provider": {"name": "gcp"}}
    for keys, words in [
        ({"label": "True"}, "lacks the label"),
        ({"kubeconfig": ""}, "has no kubeconfig"),
        ({"kubeconfig": f"token: [{target.token}"}, "not valid YAML"),
        ({"namespaces": " "}, "lists none"),
        ({"namespaces": "a,B"}, "cannot be a namespace's name"),
        ({"namespaces": "a,b"}, f"does not list the namespace {space.name}"),
        ({"kubeconfig": target.kubeconfig(token="wrong")}, "answered 401"),
        (
            {"kubeconfig": target.kubeconfig({"certificate-authority": "/a"})},
            "has certificate-authority;",
        ),
        *(
            ({"kubeconfig": target.kubeconfig(**{key: value})}, f"has {key};")
            for key, value in users.items()
        ),
    ]:
        target.register(**keys)
        space.condition(*CENTRAL, *UNAVAILABLE, words)
    assert not marker.exists()
    assert not children(target)
    assert "finalizers" not in space.get(*CENTRAL)["metadata"]
    assert target.token not in operator.log() + str(space.get(*CENTRAL))

    watches = space.metric("watches")
    target.register()
    target.get("statefulsets", "core-sb")
    target.unregister()
    space.condition(*CENTRAL, *UNAVAILABLE, "cluster not found")
    assert target.names("statefulsets") == {"core-nb", "core-sb"}
    # Only that of the anchors at home is left.
    space.until(lambda: space.metric("watches") == watches + 1)


def test_an_operator_can_be_kept_from_targets(space, target):
    space.start("--clusters-namespace", "")
    space.create(*CENTRAL, spec=EDGE)
    space.condition(*CENTRAL, *UNAVAILABLE, "--clusters-namespace")


def test_only_what_is_the_resources_is_written(space, target):
    theirs = encoded(**{"tls.crt": "theirs", "tls.key": "theirs"})
    ours = {
        "app.kubernetes.io/managed-by": "ovncentral-operator",
        "app.kubernetes.io/instance": "core",
    }
    space.start()
    for labels, words in [
        ({}, "is not this operator's"),
        (ours, "belongs to a resource named core"),
        (ours | target.owner_labels("Neutron", "core"), "belongs to Neutron core"),
    ]:
        space.api.call("DELETE", space.path("ovncentrals"))
        space.until(lambda: not space.find(*CENTRAL))
        target.api.call("DELETE", target.path("secrets"))
        target.create(
            "secrets", "core-client", {"labels": labels}, data=theirs, type="kubernetes.io/tls"
        )
        central = space.create(*CENTRAL, spec=EDGE)
        space.condition(*CENTRAL, "TLSReady", "CertificateError", words)
        assert target.get("secrets", "core-client")["data"] == theirs

    # An earlier CobaltCore gave remote children a reference, which names nothing on the target.
    reference = {key: central[key] for key in ("apiVersion", "kind")} | {"name": "core"}
    reference |= {"uid": central["metadata"]["uid"], "controller": True}
    target.patch(
        "secrets", "core-client", metadata={"labels": None, "ownerReferences": [reference]}
    )
    space.condition(*CENTRAL, "TLSReady", "CertificatesIssued")
    metadata = target.get("secrets", "core-client")["metadata"]
    assert "ownerReferences" not in metadata
    assert metadata["labels"].items() >= target.owner_labels("OVNCentral", "core").items()


def test_a_target_that_hangs_holds_up_no_other_resource(space, target):
    space.start()
    ready_central(space, on=target, **EDGE)
    target.api.process.send_signal(signal.SIGSTOP)
    try:
        passes = space.metric("passes_total")
        space.patch(*CENTRAL, spec={"northd": {"threads": 2}})
        space.until(lambda: space.metric("passes_total") > passes)
        ready_central(space, "near")
        # The other is done while that pass still waits for its first answer.
        assert space.get(*CENTRAL)["status"]["observedGeneration"] == 1
        space.condition(*CENTRAL, *UNAVAILABLE, target.api.url)
    finally:
        target.api.process.send_signal(signal.SIGCONT)
    target.until(lambda: "--n-threads=2" in str(target.get("deployments", "core-northd")["spec"]))


def test_deletion_waits_for_a_missing_target_and_then_gives_up(space, target):
    space.start()
    for name in ("core", "lost"):
        ready_central(space, name, on=target, **EDGE)
    target.unregister()
    space.condition(*CENTRAL, *UNAVAILABLE, "cluster not found")
    space.delete(*CENTRAL)
    space.condition(*CENTRAL, *UNAVAILABLE, "cluster not found")
    target.register()
    space.until(lambda: not space.find(*CENTRAL))
    assert target.names("statefulsets") == {"lost-nb", "lost-sb"}

    space.kill()
    target.unregister()
    space.delete("ovncentrals", "lost")
    space.start("--abandon-after=1")
    assert space.event("RemoteChildrenAbandoned")["type"] == "Warning"
    assert not space.find("ovncentrals", "lost")
    assert target.names("statefulsets") == {"lost-nb", "lost-sb"}


def test_orphaned_children_stay_even_if_the_operator_was_away(space, target):
    space.start()
    ready_central(space, on=target, **EDGE)
    add_claim(target)
    before = set(children(target))
    space.kill()
    space.api.call("DELETE", space.path(*CENTRAL) + "?propagationPolicy=Orphan")
    # As the garbage collector would.
    [anchor] = space.names("controllerrevisions")
    space.patch("controllerrevisions", anchor, metadata={"ownerReferences": None})
    space.patch(*CENTRAL, metadata={"finalizers": [REMOTE_CHILDREN]})
    space.start()
    space.until(lambda: not space.find(*CENTRAL) and not space.names("controllerrevisions"))
    assert set(children(target)) == before

    space.create(*CENTRAL, spec=EDGE)
    space.condition(*CENTRAL, "Ready", "AllReady")
    assert space.get(*CENTRAL)["status"]["northbound"]["founded"]


def test_deletion_gives_up_on_a_target_that_has_taken_the_rights_away(space, target):
    space.start("--abandon-after=1")
    ready_central(space, on=target, **EDGE)
    bindings = f"/apis/rbac.authorization.k8s.io/v1/namespaces/{target.name}/rolebindings"
    target.api.call("DELETE", bindings)
    target.until(lambda: not target.may("list", "statefulsets", "apps"))
    space.delete(*CENTRAL)
    assert "forbidden" in space.event("RemoteChildrenAbandoned")["message"]
    assert not space.find(*CENTRAL)


def test_children_stay_if_their_resource_went_before_it_was_taken_over(space, target):
    """Nothing then tells whether the deletion was meant to orphan them."""
    space.create(*CENTRAL, {"finalizers": [REMOTE_CHILDREN]}, spec=EDGE)
    target.create("secrets", "core-ca", {"labels": target.owner_labels("OVNCentral", "core")})
    space.delete(*CENTRAL)
    space.start()
    assert "before this operator" in space.event("RemoteChildrenAbandoned")["message"]
    assert not space.find(*CENTRAL)
    assert set(children(target)) == {("secrets", "core-ca")}


def test_inherited_backups_stay_even_if_their_step_is_never_reached(space, target):
    labels = target.owner_labels("OVNCentral", "core") | {
        "app.kubernetes.io/managed-by": "ovncentral-operator",
        "app.kubernetes.io/instance": "core",
    }
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "9Gi"}}}
    target.create(CLAIMS, "core-backup", {"labels": labels}, spec=spec)
    space.start()
    space.create(*CENTRAL, spec=EDGE | {"tls": {"issuerRef": {"name": "absent"}}})
    space.condition(*CENTRAL, "TLSReady", "CertManagerUnavailable")
    space.delete(*CENTRAL)
    space.until(lambda: not space.find(*CENTRAL))
    assert set(children(target)) == {(CLAIMS, "core-backup")}
