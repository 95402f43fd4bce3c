"""The plain files in crds/ install on a real API server, and are the chart's CRDs."""

import json

from crd_rig import DEFINITIONS
from rig import eventually, helm_template, run

from lab import paths


def test_the_folder_installs_what_the_chart_does(api):
    kubectl = "kubectl", "--kubeconfig", api.kubeconfig("admin", "admin-token")
    kubectl += "--cache-dir", api.folder / "cache", "--warnings-as-errors"
    applied = run(*kubectl, "apply", "--server-side", "-f", paths.CHECKOUT / "crds", "-o=json")
    published = {each["metadata"]["name"]: each["spec"] for each in json.loads(applied)["items"]}

    def is_established(name):
        conditions = api.call("GET", f"{DEFINITIONS}/{name}")["status"]["conditions"] or []
        return ("Established", "True") in [(each["type"], each["status"]) for each in conditions]

    eventually(lambda: all(map(is_established, published)))

    values = "apiServer=https://192.0.2.1,ovnOperator.enabled=true,neutronOperator.enabled=true"
    documents = run(*helm_template("--set", values)).split("\n---\n")
    crds = [each for each in documents if "\nkind: CustomResourceDefinition\n" in each]
    chart = api.apply("\n---\n".join(crds), "--dry-run=server")
    # Only Ovenbird's own programs create these.
    for plural in (
        "inquiries",
        "podinterfaces",
        "flowqueries",
        "flowreports",
        "clusterflowqueries",
        "clusterflowreports",
    ):
        del chart["CustomResourceDefinition", f"{plural}.ovenbird.io"]
    assert published == {name: each["spec"] for (_, name), each in chart.items()}
