"""What a real API server accepts and refuses as an OVNChassis's fabric."""

import ipaddress
import random

import pytest
from crd_rig import edited, identify, installed
from crd_samples import CHASSIS, FABRIC, manifest


@pytest.fixture(scope="module")
def kinds(api):
    with installed(api) as made:
        yield made


def chassis(changes):
    return manifest(CHASSIS, {"fabric": edited(FABRIC, changes)})


def uplinks(*pairs):
    return {"uplinks": [{"interface": interface, "bridge": bridge} for interface, bridge in pairs]}


def node(number):
    return {
        "name": f"node-{number}",
        "asn": 4200000000 + number,
        "loopbackIPv4": f"10.0.{number // 256}.{number % 256}",
        "loopbackIPv6": f"fd00::{number:x}",
    }


def ranges(count):
    return [f"2001:db8:{number:x}::/48" for number in range(count)]


@pytest.mark.parametrize(
    "changes",
    [
        {field: None for field in FABRIC if field != "uplinks"},
        uplinks(*((f"eth{each}", f"br-eth{each}") for each in range(4))),
        {"nodes": [node(each) for each in range(1000)], "announceableRanges": ranges(64)},
        {"nodes": [{"name": "a", "asn": 4200000000}, {"name": "b", "asn": 4200000001}]},
        {"mtu": 1280, "vrf.table": 252, "advertiseVRFIDs": list(range(1, 9))},
        {"announceableRanges": None, "advertiseVRFIDs": []},
    ],
    ids=identify,
)
def test_it_accepts(kinds, changes):
    kinds.expect(chassis(changes), None)


@pytest.mark.parametrize(
    ("field", "values"),
    [
        ("uplinks", [None, [], [{"interface": "a"}], [{"bridge": "a"}]]),
        ("uplinks", [[{"interface": each, "bridge": "b"}] for each in ("", "a b", "a" * 16)]),
        ("uplinks", [[{"interface": "a", "bridge": each}] for each in ("", "a/b", "b" * 16)]),
        ("uplinks", [[{"interface": f"a{each}", "bridge": f"b{each}"} for each in range(5)]]),
        ("vrf.name", ["", "a" * 16, "ovnvrf1"]),
        ("vrf.table", [0, 253, 254, 255, 2**32]),
        ("mtu", [1279, 9217]),
        ("nodes", [[{"name": "a"}], [{"asn": 4200000000}], [node(each) for each in range(1001)]]),
        ("nodes", [[node(0) | {"asn": each}] for each in (4199999999, 4294967295)]),
        (
            "nodes",
            [[node(0) | {"loopbackIPv4": each}] for each in ("10.0.0.256", "::ffff:1.1.1.1")],
        ),
        ("nodes", [[node(0) | {"loopbackIPv6": each}] for each in ("10.0.0.1", "fd00::1/128")]),
        (
            "announceableRanges",
            [["10.0.0.0"], ["10.0.0.0/33"], ["::/129"], ["::/0"] * 2, ranges(65)],
        ),
        ("advertiseVRFIDs", [[0], list(range(1, 10))]),
        ("learnVRFIDs", [[0], list(range(2, 11))]),
        ("bfd.receiveIntervalMs", [9, 60001]),
        ("bfd.transmitIntervalMs", [9, 60001]),
        ("bfd.detectMultiplier", [1, 256]),
    ],
)
def test_a_bad_value_is_refused_by_the_fields_name(kinds, field, values):
    for value in values:
        kinds.expect(chassis({field: value}), f"spec.fabric.{field}")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (uplinks(("a", "b"), ("a", "c")), "two devices"),
        (uplinks(("a", "b"), ("c", "b")), "two devices"),
        (uplinks(("a", "b"), ("b", "c")), "two devices"),
        (uplinks(("underlay", "b")), "two devices"),
        (uplinks(("a", "fabric")) | {"vrf.name": None}, "two devices"),
        (uplinks(("a", "br-int")), "br-int is reserved"),
        ({"vrf.table": 1}, "advertiseVRFIDs: Invalid"),
        ({"vrf": None}, "100 when unset"),
        ({"learnVRFIDs": [2, 1]}, "in both"),
        ({"announceableRanges": None}, "needs a range"),
        *(
            ({"nodes": [node(1), node(2), node(3) | {field: value}]}, f"the same {field};")
            for field, value in node(1).items()
        ),
        ({"nodes": [node(1), node(2) | {"loopbackIPv6": "FD00::1"}]}, "the same loopbackIPv6"),
        ({"nodes": [node(1)] * 2, "announceableRanges": None, "advertiseVRFIDs": None}, "the same"),
    ],
    ids=identify,
)
def test_a_refusal_names_its_cause(kinds, changes, cause):
    kinds.expect(chassis(changes), cause)


@pytest.mark.parametrize(
    ("family", "bits"), [(ipaddress.IPv4Address, 32), (ipaddress.IPv6Address, 128)]
)
def test_a_range_has_no_host_bits(kinds, family, bits):
    chance = random.Random(1)
    kinds.expect(chassis({"announceableRanges": [f"{family(0)}/0"]}), None)
    for prefix in range(1, bits + 1):
        # Groups of zeros move the "::" around.
        groups = (chance.choice([0, chance.getrandbits(16)]) << at for at in range(0, bits, 16))
        address = family((sum(groups) >> bits - prefix | 1) << bits - prefix)
        text = chance.choice([str(address), str(address).upper(), address.exploded])
        kinds.expect(chassis({"announceableRanges": [f"{text}/{prefix}"]}), None)
        kinds.expect(chassis({"announceableRanges": [f"{text}/{prefix - 1}"]}), "host bits")
