"""ovn-controller can abort if it finds a bound port and its interface gone in the same pass."""

import pytest

from harness.zone import port_name
from lab import steps

pytestmark = [pytest.mark.ovenbird, pytest.mark.once]


def delete_by_force(zone, box):
    zone.api.delete(f"{box.pod.path}?gracePeriodSeconds=0")


def has_port(zone, box):
    return bool(zone.column("sb", "Port_Binding", "_uuid", f"logical_port={port_name(box.pod)}"))


def has_interface(zone, box):
    return bool(zone.column("ovs", "Interface", "name", f"external_ids:sandbox={box.name}"))


def test_a_port_stays_until_ovn_controller_has_seen_its_interface_go(sandbox, zone1):
    before, controller = zone1.footprint(), zone1.pid("ovn-controller")
    box = sandbox().add()
    with zone1.paused("ovn-controller"):
        delete_by_force(zone1, box)
        assert box.call("DEL").code == 0
        steps.wait_for("the interface to go", lambda: not has_interface(zone1, box), 30)
        zone1.ctl("nb", "--wait=sb", "sync")
        assert has_port(zone1, box)
        assert box.check().code == 3
    steps.wait_for("the port to go", lambda: not has_port(zone1, box), 20)
    assert zone1.footprint() == before
    sandbox().add()
    assert zone1.pid("ovn-controller") == controller


def test_after_a_restart_an_interface_stays_until_its_port_has_gone(sandbox, zone1):
    before, controller = zone1.footprint(), zone1.pid("ovn-controller")
    box = sandbox().add()
    with zone1.paused("ovn-controller"):
        with zone1.paused("ovenbird node"):
            delete_by_force(zone1, box)
            box.ip("link", "delete", "eth0")
            zone1.kill("ovenbird node")
        steps.wait_for("the port to go", lambda: not has_port(zone1, box), 30)
        assert has_interface(zone1, box)
    zone1.wait_until_ready()
    steps.wait_for("the interface to go", lambda: zone1.footprint() == before, 20)
    sandbox().add()
    assert zone1.pid("ovn-controller") == controller


def test_a_container_that_is_still_leaving_can_be_added_again(sandbox, zone1, client):
    box = sandbox().add()
    with zone1.paused("ovn-controller"):
        assert box.call("DEL").code == 0
        again = steps.Background(box.add)
        steps.wait_for("the new interface", lambda: has_interface(zone1, box), 30)
    assert client.ask(again.result().targets()[0]).who == box.name
