"""The SQL database of a Neutron."""

from urllib.parse import parse_qsl

import pytest
from neutron_rig import (
    NET,
    connection,
    verdict,
    volumes_of,
)

FINALIZER = "neutron.openstack.c5c3.io/finalizer"
READY = verdict("Ready")
MANAGED = {"database.host": None, "database.clusterRef.name": "maria"}
MADE = {"databases": "Database", "users": "User", "grants": "Grant"}


def test_a_managed_database_is_made_in_order_and_deleted_with_the_neutron(cloud):
    cloud.begin(MANAGED, sql={"password": "word"})
    cloud.expect("DatabaseReady", "ClusterNotReady", "kind MariaDB is missing")
    for plural, kind in ({"mariadbs": "MariaDB"} | MADE).items():
        cloud.define(plural, kind)
    cloud.expect("DatabaseReady", "ClusterNotReady", "MariaDB maria does not exist")
    cloud.put("mariadbs", "maria", "MariaDB", **READY)
    for count, (plural, kind) in enumerate(MADE.items(), 1):
        cloud.expect("DatabaseReady", "WaitingForDatabase", f"The {kind} net")
        assert [each for each in (*MADE, "jobs") if cloud.names(each)] == list(MADE)[:count]
        cloud.set_status(plural, "net", **READY)
    cloud.expect("DatabaseReady", "DBSyncInProgress")

    assert connection(cloud).netloc == f"net:word@maria.{cloud.name}.svc:3306"
    maria = {"mariaDbRef": {"name": "maria"}}
    assert [cloud.get(plural, "net")["spec"] for plural in MADE] == [
        maria | {"name": "net", "characterSet": "utf8", "collate": "utf8_general_ci"},
        maria
        | {"maxUserConnections": 82, "passwordSecretKeyRef": {"name": "sql", "key": "password"}},
        maria
        | {"privileges": ["ALL PRIVILEGES"], "database": "net", "table": "*", "username": "net"},
    ]

    # With Dynamic, the user is someone else's.
    spec = cloud.get(*NET)["spec"]
    spec["database"] |= {"credentialsMode": "Dynamic", "secretRef": {"name": "leased"}}
    cloud.add_secret("leased", {"username": "v-123", "password": "word"})
    cloud.put("neutrons", "dynamic", "Neutron", spec)
    cloud.set_status("databases", "dynamic", **READY)
    cloud.get("jobs", "dynamic-db-sync")
    assert cloud.names("users") == cloud.names("grants") == {"net"}
    assert "//v-123:word@" in cloud.secret("dynamic-db-connection")["connection"]

    cloud.patch("databases", "net", metadata={"finalizers": ["test/mariadb"]})
    cloud.kill()
    cloud.delete(*NET)
    assert cloud.get(*NET)["metadata"]["finalizers"] == [FINALIZER]
    cloud.start()
    cloud.until(lambda: not cloud.find(*NET))
    assert not cloud.names("users") | cloud.names("grants")
    assert cloud.get("databases", "net")["metadata"]["deletionTimestamp"]
    assert "deletionTimestamp" not in cloud.get("databases", "dynamic")["metadata"]
    cloud.event("FinalizingDatabase")
    cloud.patch("databases", "net", metadata={"finalizers": None})


def manage_database(cloud, **maria):
    """Up to a Neutron that is Ready on a MariaDB with that spec."""
    for plural, kind in ({"mariadbs": "MariaDB"} | MADE).items():
        cloud.define(plural, kind)
    cloud.put("mariadbs", "maria", "MariaDB", maria, **READY)
    cloud.begin(MANAGED)
    for plural in MADE:
        cloud.set_status(plural, "net", **READY)
    cloud.end_job("net-db-sync")
    cloud.expect("WorkersReady", "WaitingForWorkers")


@pytest.mark.parametrize("collector_is_first", [False, True])
def test_orphaning_keeps_a_managed_database(cloud, collector_is_first):
    manage_database(cloud)
    cloud.kill()
    cloud.api.call("DELETE", cloud.path(*NET) + "?propagationPolicy=Orphan")
    if collector_is_first:
        for plural in MADE:
            cloud.patch(plural, "net", metadata={"ownerReferences": None})
        cloud.patch(*NET, metadata={"finalizers": [FINALIZER]})
    cloud.start()
    cloud.until(lambda: FINALIZER not in str(cloud.find(*NET)))
    assert [cloud.names(plural) for plural in MADE] == [{"net"}] * 3


@pytest.mark.parametrize("replication", ["replication", "galera"])
def test_a_replicated_mariadb_is_written_at_its_primary(cloud, replication):
    manage_database(cloud, **{replication: {"enabled": True}})
    assert connection(cloud).hostname == f"maria-primary.{cloud.name}.svc"


def test_a_managed_database_is_not_swapped_for_an_empty_one(cloud):
    manage_database(cloud)
    before = cloud.get("databases", "net"), connection(cloud), cloud.get("jobs", "net-db-sync")
    for mistake in ({"database": "nett"}, {"database": "net", "clusterRef": {"name": "mariah"}}):
        cloud.change(database=mistake)
        cloud.expect("DatabaseReady", "DatabaseChangeRefused", "database net of the MariaDB maria")
    assert (
        cloud.get("databases", "net"),
        connection(cloud),
        cloud.get("jobs", "net-db-sync"),
    ) == before


@pytest.mark.parametrize("mistake", [{"database": "nett"}, {"host": "sql.tset"}, {"port": 3360}])
def test_pods_get_another_database_only_once_a_job_has_worked_on_it(cloud, mistake):
    def url_of(plural, name):
        return cloud.variables(cloud.get(plural, name))["OS_DATABASE__CONNECTION"]

    def next_job(**change):
        old = cloud.get("jobs", "net-db-sync")["metadata"]["uid"]
        cloud.change(database=change)
        cloud.until(lambda: cloud.get("jobs", "net-db-sync")["metadata"]["uid"] != old)

    cloud.deploy({"ovnDBSync": {}})
    working = url_of("deployments", "net")
    next_job(**mistake)
    assert str(*mistake.values()) in url_of("jobs", "net-db-sync")
    cloud.end_job("net-db-sync", succeeded=False)
    cloud.expect("DatabaseReady", "DBSyncFailed")
    assert url_of("deployments", "net") == url_of("cronjobs", "net-ovn-db-sync") == working
    cloud.delete("secrets", "net-db-connection")
    assert url_of("deployments", "net") == working
    # As when the resource is orphaned and made anew.
    cloud.set_status("neutrons", "net", installedRelease=None, syncedDatabase=None)
    cloud.pass_over("neutrons", "net")
    assert url_of("deployments", "net") == working

    template = cloud.get("deployments", "net")["spec"]["template"]
    next_job(database="moved", host="sql.test", port=3306)
    cloud.end_job("net-db-sync")
    cloud.until(lambda: cloud.get("deployments", "net")["spec"]["template"] != template)
    assert url_of("deployments", "net") == working.replace("/net", "/moved")
    assert "net-db-connection-next" not in cloud.names("secrets")


def test_a_brownfield_database_over_tls_is_left_alone(cloud):
    tls = {
        "caBundleSecretRef": {"name": "sql-ca", "key": "bundle"},
        "clientCertSecretRef": {"name": "sql-client"},
    }
    cloud.begin({"database.tls": tls, "database.host": "2001:db8::1", "database.port": 3307})
    cloud.expect("SecretsReady", "WaitingForDBCredentials", "Secret sql-ca")
    cloud.add_secret("sql-ca", {"bundle": "ca"})
    cloud.add_secret("sql-client", {"tls.crt": "crt", "tls.key": "key"})
    cloud.end_job("net-db-sync")
    cloud.expect("WorkersReady", "WaitingForWorkers")
    assert (connection(cloud).hostname, connection(cloud).port) == ("2001:db8::1", 3307)
    for workload in [*cloud.all("deployments"), *cloud.all("jobs")]:
        sources = volumes_of(workload)["/etc/neutron-db-tls"]["projected"]["sources"]
        assert {
            item["path"]: (each["secret"]["name"], item["key"])
            for each in sources
            for item in each["secret"]["items"]
        } == {
            "ca.crt": ("sql-ca", "bundle"),
            "tls.crt": ("sql-client", "tls.crt"),
            "tls.key": ("sql-client", "tls.key"),
        }

    files = {"ssl_ca": "ca.crt", "ssl_cert": "tls.crt", "ssl_key": "tls.key"}
    files = {key: f"/etc/neutron-db-tls/{name}" for key, name in files.items()}
    for mode, query in [
        ("verify-ca", files | {"ssl_check_hostname": "false"}),
        ("verify-full", files),
        ("disabled", {}),
    ]:
        cloud.change(database={"tls": {"mode": mode}})
        assert dict(parse_qsl(connection(cloud).query)) == {"charset": "utf8"} | query
    assert "/etc/neutron-db-tls" not in volumes_of(cloud.get("deployments", "net"))

    cloud.change(region="last")
    cloud.patch(*NET, spec={"suspend": True})
    cloud.expect("Suspended", "Suspended")
    before = len(cloud.writes())
    cloud.delete(*NET)
    assert "left as it is" in cloud.event("DatabaseFinalized")["message"]
    assert not cloud.find(*NET)
    assert cloud.writes()[before:] == [("patch", "neutrons"), ("create", "events")]
