"""How long pods go unanswered when Open vSwitch restarts under them."""

import itertools
import statistics
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress

from lab import paths, steps
from lab.cluster import chart, demo, hosts, kube, lifecycle, netns, probe, state

ROUNDS = 5

_PORT = 7080
# Each try is a new TCP connection, so this is also how finely the time is measured.
_TRY_SECONDS = 0.05
# The container ends if a daemon ends within five seconds of its start.
_REST_SECONDS = 6


def _kubectl(*words: str) -> str:
    return kube.kubectl("--namespace", chart.NAMESPACE, *words)


def _longest_pause(ask: Callable[[], object], restart: Callable[[], object]) -> float:
    done, answers = threading.Event(), [time.monotonic()]

    def keep_asking() -> None:
        while not done.wait(0.01):
            with suppress(OSError):
                ask()
                answers.append(time.monotonic())

    asker = steps.Background(keep_asking)
    try:
        restart()
        time.sleep(_REST_SECONDS)
    finally:
        done.set()
        asker.result()
    answers.append(time.monotonic())
    return round(max(late - early for early, late in itertools.pairwise(answers)), 2)


def run() -> dict[str, object]:
    options = state.require().options
    api, folder = kube.Api(options), f"/api/v1/namespaces/{demo.NAMESPACE}/pods"
    client, server = (api.get(f"{folder}/{name}") for name in ("client", "server"))
    node = client["spec"]["nodeName"]
    here, there = (
        netns.of_pod(p["spec"]["nodeName"], p["metadata"]["uid"]) for p in (client, server)
    )

    def ask() -> None:
        where = (here, server["status"]["podIP"], _PORT)
        with closing(probe.Connection(*where, timeout=_TRY_SECONDS)) as connection:
            connection.ask()

    def kill() -> None:
        steps.output(
            *hosts.command(node, "sh", "-c", "kill -KILL $(cat /run/openvswitch/ovs-vswitchd.pid)")
        )

    def delete_pod() -> None:
        own = f"--field-selector=spec.nodeName={node}", "--selector=app.kubernetes.io/component=ovs"
        _kubectl("delete", "pod", *own)
        lifecycle.wait_until_ready(options)

    def roll() -> None:
        _kubectl("rollout", "restart", "daemonset/ovenbird-ovs")
        _kubectl("rollout", "status", "daemonset/ovenbird-ovs")

    def set_strategy(strategy: str) -> None:
        value = f"--set=ovs.updateStrategy.type={strategy}"
        kube.helm(
            "upgrade",
            "ovenbird",
            paths.CHART,
            "--namespace",
            chart.NAMESPACE,
            "--reuse-values",
            value,
        )

    results: dict[str, object] = {}
    with closing(probe.Server(there, "server", [_PORT])):
        time.sleep(_REST_SECONDS)
        set_strategy("RollingUpdate")
        try:
            for name, restart in (("kill", kill), ("pod_deleted", delete_pod), ("rollout", roll)):
                pauses = [_longest_pause(ask, restart) for _ in range(ROUNDS)]
                results[f"ovs_{name}_pause_median_s"] = statistics.median(pauses)
                results[f"ovs_{name}_pause_s"] = pauses
        finally:
            set_strategy("OnDelete")
    return results
