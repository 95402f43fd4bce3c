"""The agents' pure verdict against the oracle, for seeded sets of policies of all tiers."""

import json
import random
import subprocess

from policy_rig import make_cluster

from harness import oracle, random_policies
from harness.matrix import PORTS
from harness.policies import kind_of
from lab import build

SETS, CONNECTIONS = 10_000, 20


def test_ten_thousand_sets():
    objects, ends = make_cluster()
    addresses = [end.address for each in ends.values() for end in each]
    lines, expected = [json.dumps(objects)], []
    for seed in range(SETS):
        policies, pick = random_policies.of_all_tiers(seed, addresses), random.Random(seed)
        ways = [
            (
                *pick.sample(ends[pick.choice([4, 6])], 2),
                pick.choice(["TCP", "TCP", "UDP", "UDP", "SCTP", "ICMP"]),
                pick.choice(PORTS),
            )
            for _ in range(CONNECTIONS)
        ]
        expected.append("".join(str(int(oracle.allows(policies, *way))) for way in ways))
        wrapped = [
            {kind_of(policy): policy | {"metadata": {"name": "p"} | policy["metadata"]}}
            for policy in policies
        ]
        connections = [
            [a.address, b.address, b.name, protocol, str(port)] for a, b, protocol, port in ways
        ]
        lines.append(json.dumps({"policies": wrapped, "connections": connections}))

    # Under the sanitizers it would take minutes.
    program = build.SHIPPED.folder / "tests/verdicts"
    done = subprocess.run(
        [program], input="\n".join(lines), capture_output=True, text=True, check=True
    )
    differing = [
        seed
        for seed, (one, other) in enumerate(zip(done.stdout.split(), expected, strict=True))
        if one != other
    ]
    assert not differing[:10], lines[1 + differing[0]]
    denied = "".join(expected).count("0") / (SETS * CONNECTIONS)
    assert 0.1 < denied < 0.9
