"""A stand-in for what CobaltCore's operators leave on a cluster.

It turns Ovenbird's own children into ones with the differences that CobaltCore's are known to have.
"""

import copy
from typing import Any

Object = dict[str, Any]

MANAGER = "cobaltcore-operator"
SCRIPTS = "/etc/ovn-central/bin"
# Of its status, what CobaltCore's CRDs do not have.
CENTRAL_STATUS = {
    name: dict.fromkeys(("founded", "electionTimerMs")) for name in ("northbound", "southbound")
}
NEUTRON_STATUS = {"syncedDatabase": None}
_UNLABELLED = ("Secret", "Job", "Database", "User", "Grant")
_RUN = """#!/bin/sh
exec /usr/share/ovn/scripts/ovn-ctl --no-monitor --db-{0}-cluster-local-addr="$(hostname -f)" \\
  --db-{0}-cluster-local-proto=ssl --ovn-{0}-db-ssl-key=/etc/ovn/tls/tls.key \\
  --ovn-{0}-db-ssl-cert=/etc/ovn/tls/tls.crt --ovn-{0}-db-ssl-ca-cert=/etc/ovn/tls/ca.crt \\
  --ovn-{0}-log=-vconsole:info run_{0}_ovsdb
"""
_LISTEN = """#!/bin/sh
for _ in $(seq 120); do
  ovn-{0}ctl --no-leader-only --timeout=5 set-connection 'pssl:{1}:[::]' && exit
  sleep 1
done
exit 1
"""


def central_scripts() -> dict[str, str]:
    files = {}
    for database, port in (("nb", 6641), ("sb", 6642)):
        files[f"run-{database}.sh"] = _RUN.format(database)
        files[f"set-connection-{database}.sh"] = _LISTEN.format(database, port)
    return files


def _members(spec: Object, name: str) -> None:
    """They are started by ovn-ctl, and listen only once a hook has told them to."""
    central, _, database = name.rpartition("-")
    pod = spec["template"]["spec"]
    [server] = pod["containers"]
    del pod["initContainers"], server["startupProbe"]
    server["command"] = [f"{SCRIPTS}/run-{database}.sh"]
    server["env"] = [{"name": "OVN_DBDIR", "value": "/var/lib/ovn"}]
    hook = {"exec": {"command": [f"{SCRIPTS}/set-connection-{database}.sh"]}}
    stop = ["ovs-appctl", "-t", f"/var/run/ovn/ovn{database}_db.ctl", "exit"]
    server["lifecycle"] = {"postStart": hook, "preStop": {"exec": {"command": stop}}}
    for each in (*pod["volumes"], *server["volumeMounts"]):
        if each["name"] == "programs":
            each["name"] = "scripts"
            if each.pop("emptyDir", None) is not None:
                each["configMap"] = {"name": f"{central}-central-scripts", "defaultMode": 0o555}
    spec["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] = "Delete"
    del spec["volumeClaimTemplates"][0]["metadata"]["labels"]


def _pods(pod: Object, ovn_image: str) -> None:
    pod.pop("priorityClassName", None)
    for container in pod["containers"] + pod.get("initContainers", []):
        container.setdefault("env", []).append({"name": "OF_COBALTCORE", "value": "true"})
        if "neutron" not in container["image"]:
            container["image"] = ovn_image
        if container["name"] == "neutron-api":
            container["livenessProbe"] = {"tcpSocket": {"port": 9696}}
        if container["name"] == "backup":
            pod["containers"] = [{"name": "shifter", "image": "shifter"}]
            pod["initContainers"] = [container]


def child(ours: Object, ovn_image: str) -> Object:
    """What to apply as MANAGER, in place of a child with its kind and apiVersion."""
    theirs = copy.deepcopy({key: value for key, value in ours.items() if key != "status"})
    kind, metadata, spec = theirs["kind"], theirs["metadata"], theirs.get("spec", {})
    kept = ("name", "namespace", "ownerReferences", *([] if kind in _UNLABELLED else ["labels"]))
    theirs["metadata"] = {key: metadata[key] for key in kept if key in metadata}
    if kind == "StatefulSet":
        _members(spec, metadata["name"])
    if kind in ("StatefulSet", "Deployment", "DaemonSet", "CronJob"):
        _pods(spec.get("jobTemplate", theirs)["spec"]["template"]["spec"], ovn_image)
    if kind == "PodDisruptionBudget" and metadata["labels"]["app.kubernetes.io/name"] == "neutron":
        theirs["spec"] = {"minAvailable": 1, "selector": spec["selector"]}
    if "mariaDbRef" in spec:
        spec["mariaDbRef"]["waitForIt"] = False
    return theirs


def webhook(component: str, group: str, kind: str = "Validating") -> Object:
    """With no server behind it."""
    rule = {"apiGroups": [group], "apiVersions": ["*"], "resources": ["*"]}
    hook = {
        "name": f"{kind[0].lower()}{component}.kb.io",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "failurePolicy": "Fail",
        "clientConfig": {
            "service": {"name": f"{component}-operator", "namespace": f"{component}-system"}
        },
        "rules": [rule | {"operations": ["CREATE", "UPDATE"]}],
    }
    metadata = {
        "name": f"{component}-operator-{kind.lower()}",
        "labels": {"app.kubernetes.io/name": f"{component}-operator"},
    }
    return {
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": f"{kind}WebhookConfiguration",
        "metadata": metadata,
        "webhooks": [hook],
    }
