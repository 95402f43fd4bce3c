"""The Secrets, the bus and the OVN that a Neutron depends on."""

import json
from urllib.parse import unquote, urlsplit

from neutron_rig import (
    DEPLOYMENTS,
    IDENTITY,
    PUBLISHED,
    SECRETS,
    connection,
    options,
    verdict,
    volumes_of,
)
from operator_rig import DEFINITIONS, GROUPS, encoded

AWKWARD = "hunter2 @:/%41 $x $(HOME) \\$ é密"
READY = verdict("Ready")


def test_passwords_arrive_whole_and_only_by_the_environment(cloud):
    cloud.deploy(
        {"nova.serviceUser.secretRef": {"name": "nova", "key": "word"}, "ovnDBSync": {}},
        sql={"username": "us@er", "password": AWKWARD},
        account={"password": AWKWARD},
        nova={"word": "hunter2 @:/% é"},
        bus={"transport_url": "rabbit://guest:hunter2$x@bus.test/\n"},
    )
    given = cloud.variables(cloud.get("deployments", "net"))
    url = urlsplit(given["OS_DATABASE__CONNECTION"])
    assert (url.scheme, url.hostname, url.port) == ("mysql+pymysql", "sql.test", 3306)
    assert (unquote(url.username), url.path, url.query) == ("us@er", "/net", "charset=utf8")
    # PyMySQL sends Latin-1, and oslo.config takes a bare dollar sign for a reference.
    assert unquote(url.password).encode("latin-1") == AWKWARD.encode()
    assert "$" not in url.geturl()
    assert given["OS_KEYSTONE_AUTHTOKEN__PASSWORD"] == AWKWARD.replace("$", "\\$")
    assert given["OS_NOVA__PASSWORD"] == "hunter2 @:/% é"
    assert given["OS_DEFAULT__TRANSPORT_URL"] == "rabbit://guest:hunter2%24x@bus.test/"
    assert cloud.names("secrets") & {"net-service-password", "net-nova-password"} == {
        "net-service-password"
    }
    job = cloud.variables(cloud.get("jobs", "net-db-sync"))
    assert {key for key in job if key.startswith("OS_")} == {
        "OS_DATABASE__CONNECTION",
        "OS_DEFAULT__TRANSPORT_URL",
    }

    def hashes():
        templates = [cloud.get("deployments", name)["spec"]["template"] for name in DEPLOYMENTS]
        return [each["metadata"]["annotations"] for each in templates]

    for secret, data, annotation, rolled in [
        ("sql", {"password": "hunter2 b"}, "db-connection-hash", 3),
        ("account", {"password": "hunter2 c"}, "authtoken-hash", 1),
        ("nova", {"word": "hunter2 $d"}, "nova-notifier-hash", 3),
        ("bus", {"transport_url": "rabbit://a:hunter2@e/"}, "transport-url-hash", 3),
        ("core-client", {"tls.crt": "renewed"}, "ovn-client-hash", 3),
    ]:
        before = hashes()
        cloud.patch("secrets", secret, data=encoded(**data))
        wanted = [{f"neutron.c5c3.io/{annotation}"}] * rolled + [set()] * (3 - rolled)
        cloud.until(
            lambda before=before, wanted=wanted: (
                wanted
                == [
                    {key for key in new if new[key] != old[key]}
                    for old, new in zip(before, hashes(), strict=True)
                ]
            )
        )
    given = cloud.variables(cloud.get("deployments", "net"))
    assert given["OS_KEYSTONE_AUTHTOKEN__PASSWORD"] == "hunter2 c"
    assert given["OS_NOVA__PASSWORD"] == "hunter2 \\$d"
    assert connection(cloud).password == "hunter2%20b"
    assert cloud.secret("net-ovn-client")["tls.crt"] == "renewed"

    cloud.patch("secrets", "bus", data=encoded(transport_url="hunter2"))
    cloud.expect("SecretsReady", "ConfigError", "Secret bus is not a URL")
    cloud.event("ConfigError")
    public = ("neutrons", "configmaps", "deployments", "jobs", "cronjobs", "events")
    text = json.dumps([cloud.all(plural) for plural in public]) + cloud.operators[-1].log()
    assert "hunter2" not in text
    assert IDENTITY["tls.key"] not in text


def test_whatever_is_missing_is_named_and_waited_for(cloud):
    path = f"{DEFINITIONS}/ovncentrals.{GROUPS['ovncentrals'].split('/')[0]}"
    definition = cloud.api.find(path)
    definition["metadata"] = {"name": definition["metadata"]["name"]}
    cloud.undefine(path)
    cloud.callback(cloud.api.call, "APPLY", path, definition)
    cloud.start()
    cloud.add_neutron()

    cloud.expect("SecretsReady", "WaitingForDBCredentials", "Secret sql does not exist")
    cloud.add_secret("sql", {"username": "user"})
    cloud.expect("SecretsReady", "WaitingForDBCredentials", "Secret sql has no key password")
    cloud.patch("secrets", "sql", data=encoded(password="word"))
    cloud.expect("SecretsReady", "WaitingForServiceUserCredentials", "Secret account")
    cloud.add_secret("account", SECRETS["account"])
    cloud.expect("SecretsReady", "WaitingForMessagingCredentials", "Secret bus")
    cloud.add_secret("bus", SECRETS["bus"])

    cloud.expect("OVNEndpointsReady", "OVNCentralNotFound", "kind OVNCentral")
    assert not cloud.all("events")
    cloud.api.call("APPLY", path, definition)
    cloud.expect("OVNEndpointsReady", "OVNCentralNotFound", f"{cloud.name}/core")
    # The central may be in another namespace, and so is its Secret then.
    other = f"{cloud.name}-sdn"
    cloud.api.call("POST", "/api/v1/namespaces", {"metadata": {"name": other}})
    cloud.change(ovn={"centralRef": {"namespace": other}})
    central = cloud.path("ovncentrals", "core").replace(cloud.name, other)
    cloud.put("ovncentrals", "core", "OVNCentral", path=central)
    cloud.callback(cloud.api.call, "DELETE", central)
    cloud.expect("OVNEndpointsReady", "OVNEndpointsPending", f"{other}/core")
    cloud.api.call("PATCH", f"{central}/status", {"status": PUBLISHED})
    cloud.expect("OVNEndpointsReady", "OVNClientSecretPending", f"{other}/core-client")
    secrets = f"/api/v1/namespaces/{other}/secrets"
    partial = encoded(**IDENTITY | {"ca.crt": ""})
    cloud.api.call("POST", secrets, {"metadata": {"name": "core-client"}, "data": partial})
    cloud.expect("OVNEndpointsReady", "OVNClientSecretIncomplete", "ca.crt")
    assert not cloud.names("jobs")
    cloud.api.call("PATCH", f"{secrets}/core-client", {"data": encoded(**IDENTITY)})
    cloud.expect("DatabaseReady", "DBSyncInProgress")
    assert cloud.secret("net-ovn-client") == IDENTITY


def test_a_store_that_is_named_is_waited_for(cloud):
    cloud.begin({"secretStoreRef.name": "vault"})
    cloud.expect("SecretsReady", "SecretStoreNotReady", "kind ClusterSecretStore is missing")
    cloud.define("clustersecretstores", "ClusterSecretStore", scope="Cluster")
    cloud.expect("SecretsReady", "SecretStoreNotReady", "vault does not exist")
    path = f"/apis/{GROUPS['clustersecretstores']}/clustersecretstores/vault"
    cloud.put("clustersecretstores", "vault", "ClusterSecretStore", path=path, **READY)
    cloud.expect("SecretsReady", "SecretsAvailable")

    cloud.define("secretstores", "SecretStore")
    cloud.put("secretstores", "vault", "SecretStore")
    cloud.change(secretStoreRef={"kind": "SecretStore"})
    cloud.expect("SecretsReady", "SecretStoreNotReady", "SecretStore vault is not ready")
    cloud.set_status("secretstores", "vault", **READY)
    cloud.expect("SecretsReady", "SecretsAvailable")


def test_the_bus_of_a_rabbitmq_cluster(cloud):
    waiting = "SecretsReady", "WaitingForMessagingCredentials"
    bus = {"clusterRef": {"name": "rabbit"}, "tls": {"caBundleSecretRef": {"name": "rabbit-ca"}}}
    cloud.begin({"messaging": bus})
    cloud.expect(*waiting, "Secret rabbit-ca")
    cloud.add_secret("rabbit-ca", {"ca.crt": "ca"})
    cloud.expect(*waiting, "kind RabbitmqCluster is missing")
    cloud.define("rabbitmqclusters", "RabbitmqCluster")
    cloud.expect(*waiting, "RabbitmqCluster rabbit does not exist")
    user = {"secretReference": {"name": "rabbit-user", "namespace": cloud.name}}
    cloud.put("rabbitmqclusters", "rabbit", "RabbitmqCluster", defaultUser=user)
    cloud.expect(*waiting, "Secret rabbit-user")
    cloud.add_secret(
        "rabbit-user", {"username": "a,b", "password": AWKWARD, "host": "mq.test", "port": "5671"}
    )

    job = cloud.get("jobs", "net-db-sync")
    url = urlsplit(cloud.variables(job)["OS_DEFAULT__TRANSPORT_URL"])
    assert (url.scheme, url.hostname, url.port, url.path) == ("rabbit", "mq.test", 5671, "/")
    assert (url.username, unquote(url.password)) == ("a%2Cb", AWKWARD)
    assert volumes_of(job)["/etc/rabbitmq-ca"]["secret"]["secretName"] == "rabbit-ca"
    rabbit = options(cloud.config("jobs", "net-db-sync")["neutron.conf"])["oslo_messaging_rabbit"]
    assert (rabbit["ssl"], rabbit["ssl_ca_file"]) == ("true", "/etc/rabbitmq-ca/ca.crt")
