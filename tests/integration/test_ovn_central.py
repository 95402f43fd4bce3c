"""The children and the status of an OVNCentral."""

import hashlib
import subprocess

import pytest
from operator_rig import READY, define, encoded, environment, pod_of, ready_central
from rig import run

CENTRAL = "ovncentrals", "core"
FOUND = "ovenbird.io/found-cluster"
_CONTAINER = {"name": "ovsdb", "started": True, "ready": False, "restartCount": 0}
STARTED = {"phase": "Running", "containerStatuses": [_CONTAINER | {"image": "", "imageID": ""}]}
SECRETS = {"core-client", "core-nb-server", "core-sb-server"}


def test_children_have_their_names_and_addresses_are_published(space):
    space.start()
    status = ready_central(space, southbound={"replicas": 1}, relay={"replicas": 2})["status"]
    members = ["core-nb-0", "core-nb-1", "core-nb-2"]
    assert space.names("services") == {"core-nb", "core-sb", *members, "core-sb-0", "core-sb-relay"}
    assert (
        space.names("statefulsets") == space.names("poddisruptionbudgets") == {"core-nb", "core-sb"}
    )
    assert space.names("deployments") == {"core-northd", "core-sb-relay"}
    assert space.names("secrets") == {*SECRETS, "core-ca", "core-sb-relay"}
    assert space.names("cronjobs") == space.names("persistentvolumeclaims") == {"core-backup"}

    def remote(name, port):
        return f"ssl:{space.get('services', name)['spec']['clusterIP']}:{port}"

    assert status["northbound"]["internalDbAddress"] == ",".join(remote(m, 6641) for m in members)
    assert status["relayAddress"] == remote("core-sb-relay", 6642)
    assert (status["clientSecretName"], status["installedImage"]) == (
        "core-client",
        "localhost/ovenbird:0.2.0",
    )
    [northd] = pod_of(space.get("deployments", "core-northd"))["containers"]
    assert f"--ovnsb-db={remote('core-sb-0', 6642)}" in northd["command"]


def test_its_pods_pass_the_restricted_pod_security_level(space):
    space.start()
    ready_central(space, relay={"replicas": 1})
    restricted = {"pod-security.kubernetes.io/enforce": "restricted"}
    space.api.call(
        "PATCH", f"/api/v1/namespaces/{space.name}", {"metadata": {"labels": restricted}}
    )
    for plural in ("statefulsets", "deployments", "cronjobs"):
        for name in space.names(plural):
            spec = pod_of(space.get(plural, name))
            spec["volumes"].append({"name": "db", "persistentVolumeClaim": {"claimName": "any"}})
            space.create("pods", name, spec=spec)


def test_node_ports_are_published_with_the_members_nodes(space):
    space.start()
    space.create(*CENTRAL, spec={"southbound": {"replicas": 1, "externallyReachable": True}})
    assert "on no node" in space.until(
        lambda: (
            "node" in (m := space.condition(*CENTRAL, "EndpointsReady", "EndpointsPending")) and m
        )
    )
    space.add_pod("core-sb-0", space.get("statefulsets", "core-sb"), hostIP="2001:db8::7")
    space.condition(*CENTRAL, "EndpointsReady", "EndpointsPublished")
    assert space.get(*CENTRAL)["status"]["southbound"]["dbAddress"] == "ssl:[2001:db8::7]:30651"
    assert space.get("services", "core-sb-0")["spec"]["ports"][0]["nodePort"] == 30651

    space.patch(*CENTRAL, spec={"southbound": {"externallyReachable": False}})
    space.until(lambda: "dbAddress" not in space.get(*CENTRAL)["status"]["southbound"])
    assert space.get("services", "core-sb-0")["spec"]["type"] == "ClusterIP"


def test_a_service_whose_address_was_taken_gets_another(space):
    operator = space.start()
    before = ready_central(space)["status"]["northbound"]["internalDbAddress"]
    address = space.get("services", "core-nb-0")["spec"]["clusterIP"]
    space.patch(*CENTRAL, spec={"suspend": True})
    space.condition(*CENTRAL, "Suspended", "Suspended")
    space.delete("services", "core-nb-0")
    space.create("services", "other", spec={"clusterIP": address, "ports": [{"port": 1}]})
    space.patch(*CENTRAL, spec={"suspend": False})
    moved = space.get("services", "core-nb-0")["spec"]["clusterIP"]
    wanted = before.replace(f":{address}:", f":{moved}:")
    operator.until(
        lambda: space.get(*CENTRAL)["status"]["northbound"].get("internalDbAddress") == wanted
    )


def told(space):
    pods = space.api.call("GET", space.path("pods"))["items"]
    return [
        pod["metadata"]["name"] for pod in pods if FOUND in pod["metadata"].get("annotations", {})
    ]


def test_one_member_may_found_the_cluster_and_only_once(space):
    space.start()
    space.create(*CENTRAL, spec={})
    members = space.get("statefulsets", "core-nb")
    space.add_pod("core-nb-0", members, phase="Running")  # but it keeps ending
    space.add_pod("core-nb-2", members, **STARTED)
    space.until(lambda: told(space))
    space.set_status("pods", "core-nb-0", **STARTED)
    space.delete("pods", "core-nb-2")
    space.pass_over(*CENTRAL)
    assert told(space) == []  # The one that is away may have founded it.
    space.add_pod("core-nb-2", members, **STARTED)
    assert space.until(lambda: told(space)) == ["core-nb-2"]

    space.set_status("pods", "core-nb-2", **READY)
    space.until(lambda: not told(space))
    space.delete("pods", "core-nb-2")
    space.add_pod("core-nb-2", members, **STARTED)
    space.pass_over(*CENTRAL)
    assert told(space) == []
    assert space.get(*CENTRAL)["status"]["northbound"]["founded"]


@pytest.mark.parametrize("is_ours", [True, False])
def test_volumes_that_are_there_before_the_status_count_as_a_cluster(space, is_ours):
    labels = {"instance": "core", "component": "nb", "managed-by": "ovncentral-operator"}
    labels = {f"app.kubernetes.io/{key}": value for key, value in labels.items() if is_ours}
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    space.create("persistentvolumeclaims", "db-core-nb-1", {"labels": labels}, spec=claim)
    if not is_ours:
        space.set_status("persistentvolumeclaims", "db-core-nb-1", phase="Bound")
    space.start()
    space.create(*CENTRAL, spec={})
    space.add_pod("core-nb-0", space.get("statefulsets", "core-nb"), **STARTED)
    space.add_pod("core-sb-0", space.get("statefulsets", "core-sb"), **STARTED)
    assert space.until(lambda: told(space)) == ["core-sb-0"]
    assert FOUND in space.condition(*CENTRAL, "NorthboundReady", "StatefulSetProgressing")


def test_a_range_of_node_ports_can_shift_onto_itself(space):
    def ports():
        services = [space.get("services", f"core-nb-{ordinal}") for ordinal in range(3)]
        return [service["spec"]["ports"][0].get("nodePort") for service in services]

    space.start()
    space.create(*CENTRAL, spec={"northbound": {"externallyReachable": True}})
    space.until(lambda: ports() == [30641, 30642, 30643])
    space.patch(*CENTRAL, spec={"northbound": {"nodePortBase": 30642}})
    space.until(lambda: ports() == [30642, 30643, 30644])


def verifies(folder, certificate, authority, purpose):
    (folder / "ca.crt").write_text(authority)
    command = [
        "openssl",
        "verify",
        "-x509_strict",
        "-purpose",
        purpose,
        "-CAfile",
        folder / "ca.crt",
    ]
    return (
        subprocess.run(command, input=certificate, text=True, capture_output=True).returncode == 0
    )


def test_the_operator_is_its_own_issuer(space, tmp_path):
    space.start()
    ready_central(space)
    client, server = space.secret("core-client"), space.secret("core-nb-server")
    assert verifies(tmp_path, client["tls.crt"], server["ca.crt"], "sslclient")
    assert not verifies(tmp_path, client["tls.crt"], server["ca.crt"], "sslserver")
    assert verifies(tmp_path, server["tls.crt"], client["ca.crt"], "sslserver")
    names = run("openssl", "x509", "-noout", "-ext", "subjectAltName", stdin=server["tls.crt"])
    assert f"core-nb-2.core-nb.{space.name}.svc.cluster.local" in names

    space.patch("secrets", "core-client", data=encoded(**{"tls.key": server["tls.key"]}))
    space.until(lambda: space.secret("core-client")["tls.crt"] != client["tls.crt"])


def test_certificates_are_renewed_and_old_and_new_trust_each_other(space, tmp_path):
    first = space.start("--certificate-lifetime=6")
    ready_central(space)
    early = space.secret("core-client")
    space.until(lambda: space.secret("core-client")["tls.crt"] != early["tls.crt"])
    # To an operator with the usual lifetime, the authority too is about to expire.
    old = space.secret("core-ca")
    first.process.terminate()
    first.status()
    space.start()
    space.until(lambda: space.secret("core-client")["ca.crt"] != old["tls.crt"])
    assert space.secret("core-ca")["tls.key"] == old["tls.key"]
    (tmp_path / "old.crt").write_text(old["tls.crt"])
    new = space.secret("core-client")["tls.crt"]
    run("openssl", "verify", "-no_check_time", "-CAfile", tmp_path / "old.crt", stdin=new)


def sign(space, name, **data):
    """As cert-manager would, though without the labels that the Certificate asks for."""
    space.create("secrets", name, data=encoded(**{"tls.crt": "crt", "tls.key": "key"} | data))
    space.set_status("certificates", name, conditions=[{"type": "Ready", "status": "True"}])


def test_databases_wait_for_cert_managers_certificates(space):
    space.start()
    space.create(*CENTRAL, spec={"tls": {"issuerRef": {"name": "sdn-ca"}}})
    assert "install cert-manager" in space.condition(*CENTRAL, "TLSReady", "CertManagerUnavailable")
    definition = define(space.api, "certificates", "Certificate", "cert-manager.io", "v1")
    space.callback(space.api.call, "DELETE", definition)
    space.condition(*CENTRAL, "TLSReady", "CertificatePending")
    assert space.names("certificates") == SECRETS
    spec = space.get("certificates", "core-sb-server")["spec"]
    assert spec["issuerRef"] == {
        "name": "sdn-ca",
        "kind": "ClusterIssuer",
        "group": "cert-manager.io",
    }
    assert (spec["secretName"], spec["commonName"]) == ("core-sb-server", "core-sb")
    assert {"client auth", "server auth"} <= set(spec["usages"])
    assert f"core-sb-0.core-sb.{space.name}.svc" in spec["dnsNames"]

    for name in SECRETS - {"core-client"}:
        sign(space, name, **{"ca.crt": "ca"})
    sign(space, "core-client")
    assert "core-client has no ca.crt" in space.condition(*CENTRAL, "TLSReady", "CertificateError")
    assert not space.names("statefulsets")
    space.patch("secrets", "core-client", data=encoded(**{"ca.crt": "ca"}))
    space.condition(*CENTRAL, "TLSReady", "CertificatesIssued")
    space.get("statefulsets", "core-sb")
    assert space.names("secrets") == SECRETS


def test_backup_settings(space):
    space.start()
    placed = {"nodeSelector": {"role": "control"}, "tolerations": [{"operator": "Exists"}]}
    ready_central(space, northd={"deployment": placed}, jobs={"tolerations": []})
    cron = space.get("cronjobs", "core-backup")
    assert cron["spec"]["schedule"] == "0 2 * * *"
    assert environment(pod_of(cron)["containers"][0])["RETENTION_DAYS"] == "14"
    assert (pod_of(cron)["nodeSelector"], pod_of(cron).get("tolerations")) == (
        {"role": "control"},
        None,
    )

    space.patch(*CENTRAL, spec={"backup": {"retentionDays": 3, "suspend": True}})
    space.condition(*CENTRAL, "BackupReady", "BackupSuspended")
    assert (
        "from 14 to 3" in space.until(lambda: space.events("BackupRetentionLowered"))[0]["message"]
    )
    space.patch(
        *CENTRAL, spec={"backup": {"storage": {"storageClassName": "other", "size": "1Mi"}}}
    )
    assert "PersistentVolumeClaim core-backup" in space.condition(
        *CENTRAL, "BackupReady", "BackupPVCInvalid"
    )
    assert space.get("cronjobs", "core-backup")["spec"]["suspend"]


def test_the_backups_outlive_it_and_go_to_the_next_of_its_name(space):
    space.start()
    owner = ready_central(space)["metadata"]["uid"]
    claim = space.get("persistentvolumeclaims", "core-backup")["metadata"]
    assert "ownerReferences" not in claim

    # As the last release left it.
    [reference] = space.get("cronjobs", "core-backup")["metadata"]["ownerReferences"]
    assert reference["uid"] == owner
    before = {"ownerReferences": [reference], "annotations": {"ovenbird.io/applied-hash": "0"}}
    space.patch("persistentvolumeclaims", "core-backup", metadata=before)
    space.until(
        lambda: (
            "ownerReferences" not in space.get("persistentvolumeclaims", "core-backup")["metadata"]
        )
    )
    assert space.get("persistentvolumeclaims", "core-backup")["metadata"]["uid"] == claim["uid"]


def test_a_mistake_in_an_optional_part_holds_up_nothing_else(space):
    space.start()
    s3 = {"bucket": "b", "endpoint": "https://s3.test", "credentialsSecretRef": {"name": "absent"}}
    relay = {"replicas": 1, "affinity": {"nodeAfinity": {}}}
    space.create(*CENTRAL, spec={"relay": relay, "backup": {"s3": s3}})
    space.condition(*CENTRAL, "RelayReady", "DeploymentError", "nodeAfinity")
    space.condition(*CENTRAL, "BackupReady", "BackupError", "only to the volume")
    [container] = pod_of(space.get("cronjobs", "core-backup"))["containers"]
    assert container["name"] == "backup"
    # A fault comes before the pods that are merely waited for.
    space.condition(*CENTRAL, "Ready", "NotAllReady", "RelayReady")

    space.patch(*CENTRAL, spec={"relay": None, "jobs": {"priorityClassName": "absent"}})
    space.condition(*CENTRAL, "BackupReady", "BackupError", "PriorityClass absent")
    space.condition(*CENTRAL, "VPAReady", "VPANotRequired")


def test_a_missing_priority_class_is_named(space):
    space.start()
    space.create(*CENTRAL, spec={"northbound": {"priorityClassName": "absent"}})
    space.condition(*CENTRAL, "NorthboundReady", "StatefulSetError", "PriorityClass absent")
    space.condition(*CENTRAL, "Ready", "NotAllReady")


def test_scripts_never_change_under_a_pod(space):
    space.start()
    ready_central(space, relay={"replicas": 1})
    space.create(
        "ovnchassis", "rack", spec={"centralRef": {"name": "core"}, "nodeSelector": {"a": "b"}}
    )
    users = [
        ("deployments", "core-sb-relay"),
        ("cronjobs", "core-backup"),
        ("daemonsets", "rack-ovs"),
    ]
    for user in users:
        [name] = [
            v["configMap"]["name"]
            for v in pod_of(space.get(*user))["volumes"]
            if v["name"] == "scripts"
        ]
        stored = space.get("configmaps", name)
        fed = "".join(f"{len(k)}:{k}={len(v)}:{v}\n" for k, v in sorted(stored["data"].items()))
        assert name.endswith(hashlib.sha256(fed.encode()).hexdigest()[:8])
        assert stored["immutable"]
