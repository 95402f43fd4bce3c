"""What the operator tells the members of a Raft cluster, and what it makes of their reports."""

import http.server
import json
import threading

import pytest
from operator_rig import READY, pod_of, ready_central

CENTRAL = "ovncentrals", "core"
TIMER = "ovenbird.io/election-timer-ms"
ONE = {"replicas": 1}


class _Member(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(self.server.report).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def member(space):
    """A stand-in for the Southbound's only member, which answers with its `report`."""
    with http.server.HTTPServer((space.api.address, 6680), _Member) as server:
        server.report = {"state": "leader", "electionTimerMs": 1000}
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        space.start()
        ready_central(space, southbound=ONE)
        space.add_pod(
            "core-sb-0", space.get("statefulsets", "core-sb"), podIP=space.api.address, **READY
        )
        space.until(lambda: timer_in_force(space))
        yield server
        server.shutdown()


def timer_in_force(space):
    return space.get(*CENTRAL)["status"]["southbound"].get("electionTimerMs")


def test_a_new_election_timer_restarts_nothing(space, member):
    members = space.get("statefulsets", "core-sb")
    space.patch(*CENTRAL, spec={"southbound": {"electionTimerMs": 5000}})
    space.until(lambda: space.get("pods", "core-sb-0")["metadata"]["annotations"][TIMER] == "5000")
    assert timer_in_force(space) == 1000
    member.report["electionTimerMs"] = 5000
    space.until(lambda: timer_in_force(space) == 5000)
    assert space.get("statefulsets", "core-sb") == members


def test_a_lost_database_comes_first_and_each_repair_has_one_event(space, member):
    space.create(
        "ovnchassis", "rack", spec={"centralRef": {"name": "core"}, "nodeSelector": {"a": "b"}}
    )
    space.set_status("statefulsets", "core-nb", readyReplicas=2, availableReplicas=2)
    space.condition(*CENTRAL, "Ready", "NotAllReady", "NorthboundReady")
    member.report = {"state": "apart"}
    space.set_status("pods", "core-sb-0", conditions=[])
    space.set_status("statefulsets", "core-sb", readyReplicas=0, availableReplicas=0)
    space.condition(
        *CENTRAL, "Ready", "NotAllReady", "SouthboundReady: No member of core-sb is ready"
    )
    assert space.event("DatabaseUnavailable")["type"] == "Warning"
    space.condition(
        "ovnchassis", "rack", "Ready", "NotAllReady", "The Southbound database of the OVNCentral"
    )

    entry = {"number": 1, "reason": "RaftClusterRefounded", "text": "anew"}
    member.report = {"state": "empty", "journal": [entry]}
    space.condition(*CENTRAL, "SouthboundReady", "DataLost", "Every member of core-sb")
    assert (
        space.event("DataLost")["type"] == space.event("RaftClusterRefounded")["type"] == "Warning"
    )
    space.kill()
    member.report["journal"].append(entry | {"number": 2, "reason": "RaftMemberJoined"})
    space.start()
    assert space.event("RaftMemberJoined")["message"] == "core-sb-0: anew"
    assert len(space.events("RaftClusterRefounded")) == 1


def test_a_new_image_of_the_operator_alone_restarts_no_member(space):
    def program_comes_from(database):
        return pod_of(space.get("statefulsets", f"core-{database}"))["initContainers"][0]["image"]

    space.start("--member-image=ovenbird:1")
    ready_central(space, image={"repository": "foreign", "tag": "1"})
    space.kill()
    space.start("--member-image=ovenbird:2")
    space.patch(*CENTRAL, spec={"northbound": {"inactivityProbeMs": 1}})
    space.until(lambda: program_comes_from("nb") == "ovenbird:2")
    space.pass_over(*CENTRAL)
    assert program_comes_from("sb") == "ovenbird:1"

    # Unless the old one has gone from the registry.
    waiting = {"name": "install", "image": "", "imageID": "", "ready": False, "restartCount": 0}
    waiting["state"] = {"waiting": {"reason": "ImagePullBackOff"}}
    space.add_pod(
        "core-sb-0", space.get("statefulsets", "core-sb"), initContainerStatuses=[waiting]
    )
    space.until(lambda: program_comes_from("sb") == "ovenbird:2")
