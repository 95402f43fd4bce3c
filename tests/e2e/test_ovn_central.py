"""What an OVNCentral offers its clients."""

import socket
import ssl
import subprocess

import pytest

from harness.central import CENTRALS, CORE, Central, condition, until
from lab import openstack, steps
from lab.cluster import kube, netns

pytestmark = pytest.mark.openstack
APPS = f"/apis/apps/v1/namespaces/{openstack.NAMESPACE}"
LIST_DBS = b'{"id": 1, "method": "list_dbs", "params": []}'


def dial(host, remote, identity=None):
    """Returns the server's certificate and its answer to a request."""
    address, _, port = remote.removeprefix("ssl:").rpartition(":")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    if identity:
        tls.load_cert_chain(identity)
    plain = netns.connect(host.namespace, address.strip("[]"), int(port), socket.SOCK_STREAM, 20)
    with tls.wrap_socket(plain) as stream:
        certificate = stream.getpeercert(binary_form=True)
        stream.sendall(LIST_DBS)
        return certificate, stream.recv(4096)


@pytest.fixture
def identity(central, tmp_path):
    secret = central.secret("client")
    (tmp_path / "client.pem").write_text(secret["tls.key"] + secret["tls.crt"])
    return tmp_path / "client.pem"


@pytest.mark.smoke
def test_only_a_client_with_the_right_certificate_is_served(central, node1, identity, tmp_path):
    stranger = tmp_path / "stranger.pem"
    make = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=ovn-client"]
    subprocess.run([*make, "-keyout", stranger, "-out", stranger], check=True, capture_output=True)
    for remote in f"{central.remotes('nb')},{central.remotes('sb')}".split(","):
        assert b"OVN_" in until("an answer", lambda r=remote: dial(node1, r, identity))[1]
        for wrong in (None, stranger):
            # The server's alert may be overtaken by its reset.
            with pytest.raises((ssl.SSLError, ConnectionResetError, BrokenPipeError)):
                assert dial(node1, remote, wrong)[1] == b""
                raise ConnectionResetError


def test_a_new_certificate_is_served_without_a_restart(central, node1, identity):
    member, remote = central.members("sb")[0], central.remotes("sb").split(",")[0]
    before, old = member.pod()["status"]["containerStatuses"], dial(node1, remote, identity)[0]
    central.api.delete(f"{CORE}/secrets/ovn-sb-server")
    until("a new Secret", lambda: central.secret("sb-server"))
    # Any change to the pod spares the test the minute until the kubelet looks by itself.
    central.api.patch(f"{CORE}/pods/{member}", {"metadata": {"annotations": {"seen": old.hex()}}})
    new = ssl.PEM_cert_to_DER_cert(central.secret("sb-server")["tls.crt"])
    assert new != old
    until("the new certificate", lambda: dial(node1, remote, identity)[0] == new)
    assert member.pod()["status"]["containerStatuses"] == before


def test_deleted_and_edited_children_come_back(central):
    api, remotes = central.api, central.remotes("nb")
    northd, service = f"{APPS}/deployments/ovn-northd", f"{CORE}/services/ovn-nb-1"
    old = api.get(service)["metadata"]["uid"]
    api.delete(service)
    api.patch(northd, {"spec": {"replicas": 0}})
    until("the Service", lambda: api.get(service)["metadata"]["uid"] != old)
    until("northd's replicas", lambda: api.get(northd)["spec"]["replicas"] == 1)

    assert api.get(service)["spec"]["clusterIP"] in remotes.split(",")[1]
    central.wait_until_ready()
    assert central.remotes("nb") == remotes
    central.client("nb")("--timeout=90", "--wait=sb", "sync")


def test_a_deleted_stateful_set_comes_back_with_its_data(central):
    nb, cluster_id = central.client("nb"), central.wait_until_whole("nb")
    nb("--may-exist", "ls-add", "lasting")
    old = {member.pod()["metadata"]["uid"] for member in central.members("nb")}
    central.api.delete(f"{APPS}/statefulsets/ovn-nb")
    until("new pods", lambda: not old & {m.pod()["metadata"]["uid"] for m in central.members("nb")})
    assert central.wait_until_whole("nb") == cluster_id
    nb("ls-del", "lasting")


def test_two_members_serve_while_the_first_cannot_start(cluster, outside):
    """It also shows the node ports, and that a deleted resource takes all but its backups along."""
    api, second = cluster.api, Central(cluster, "second")
    claims = f"{CORE}/persistentvolumeclaims"
    unbindable = {
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "1Gi"}},
        "storageClassName": "absent",
    }
    spec = {
        "southbound": {"replicas": 1, "externallyReachable": True, "nodePortBase": 30700},
        "northd": {"deployment": {"replicas": 1}},
    }
    kind = {"apiVersion": "ovn.openstack.c5c3.io/v1alpha1", "kind": "OVNCentral"}
    api.create(claims, {"metadata": {"name": "db-second-nb-0"}, "spec": unbindable})
    try:
        api.create(CENTRALS, kind | {"metadata": {"name": "second"}, "spec": spec})
        until("northd", lambda: condition(second.get(), "NorthdReady").get("status") == "True")
        until("two members", lambda: second.get()["status"]["northbound"]["readyReplicas"] == 2)
        assert condition(second.get(), "NorthboundReady")["status"] == "False"
        second.client("nb")("--wait=sb", "ls-add", "early")
        remote = second.remotes("sb", "dbAddress")
        assert remote.endswith(":30700")
        assert "early" in second.client("sb", outside, remote)("list", "Datapath_Binding")

        second.members("nb")[0].lose_volume()
        second.wait_until_whole("nb")
        second.wait_until_ready()
    finally:
        api.delete(second.path)
        api.delete(f"{claims}/db-second-nb-0")
    selected = "labelSelector=app.kubernetes.io/instance%3Dsecond"
    until("its volumes to go", lambda: len(api.items(f"{claims}?{selected}")) == 1)
    assert "deletionTimestamp" not in api.get(f"{claims}/second-backup")["metadata"]
    api.delete(f"{claims}/second-backup")


@pytest.mark.smoke
def test_a_priority_class_that_does_not_exist_is_refused(central):
    with pytest.raises(kube.ApiError, match=r"jobs\.priorityClassName: the PriorityClass"):
        central.api.patch(
            f"{central.path}?dryRun=All", {"spec": {"jobs": {"priorityClassName": "absent"}}}
        )


@pytest.mark.long
def test_only_ovn_controller_uses_the_relay(cluster, central, chassis):
    def controllers_dial(remote):
        def check():
            chassis.wait_until_ready()
            return all(chassis.setting(node, "ovn-remote") == remote for node in cluster.nodes)

        until(f"every chassis to dial {remote}", check)

    northd = central.api.get(f"{APPS}/deployments/ovn-northd")["metadata"]["generation"]
    central.change({"relay": {"replicas": 1}})
    try:
        relay = central.wait_until_ready()["status"]["relayAddress"]
        controllers_dial(relay)
        # This returns once every chassis has read through the relay, and written through it.
        central.client("nb")("--timeout=90", "--wait=hv", "sync")
        assert central.api.get(f"{APPS}/deployments/ovn-northd")["metadata"]["generation"] == northd
    finally:
        central.change({"relay": None})
    controllers_dial(central.remotes("sb"))
    with pytest.raises(kube.ApiError, match="404"):
        central.api.get(f"{APPS}/deployments/ovn-sb-relay")
    steps.wait_for(
        "its Secret to go", lambda: "ovn-sb-relay" not in str(central.api.items(f"{CORE}/secrets"))
    )
