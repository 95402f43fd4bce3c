"""What a real API server accepts and refuses as a Neutron's autoscaling and disruption budget."""

import pytest
from crd_rig import identify, installed
from crd_samples import NEUTRON, VERTICAL, manifest


@pytest.fixture(scope="module")
def kinds(api):
    with installed(api) as made:
        yield made


CPU, MEMORY = "targetCPUUtilization", "targetMemoryUtilization"


def scaling(**fields):
    return {"autoscaling": {"maxReplicas": 9, CPU: 80, **fields}}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (scaling(maxReplicas=1) | {"deployment.replicas": 1}, None),
        ({"autoscaling": {CPU: 80}}, "maxReplicas: Required"),
        ({"autoscaling.maxReplicas": 3}, "needs targetCPUUtilization or"),
        *(
            (scaling(**{field: 0}), f"autoscaling.{field}")
            for field in ("minReplicas", "maxReplicas", CPU, MEMORY)
        ),
        (scaling(minReplicas=5, maxReplicas=4), "may not be above maxReplicas"),
        (scaling(maxReplicas=2), "deployment.replicas when unset"),
        (scaling() | {"deployment": VERTICAL}, "cannot both be set"),
        (scaling(behavior={"scaleSideways": {}}), "unknown field"),
        (scaling(behavior={"scaleUp": {"tolerance": "-0.1"}}), "tolerance"),
        (scaling(behavior={"scaleUp": {"tolerance": -1}}), "tolerance"),
    ],
    ids=identify,
)
def test_autoscaling(kinds, changes, cause):
    kinds.expect(manifest(NEUTRON, changes), cause)


ZERO, BEYOND = "above 0", "can never be reached"


@pytest.mark.parametrize(
    ("target", "request_", "limit", "for_cpu", "for_memory"),
    [
        (100, None, None, None, None),
        (101, None, None, None, BEYOND),
        (100, None, "1", None, None),
        (101, None, "1", BEYOND, BEYOND),
        (900, "1", None, None, None),
        (150, "100m", "150m", None, None),
        (110, "700m", "770m", None, None),
        (151, "100m", "150m", BEYOND, BEYOND),
        (200, "512Mi", "1Gi", None, None),
        (201, 1, 2, BEYOND, BEYOND),
        (80, "0", None, ZERO, ZERO),
        (80, 0, 1, ZERO, ZERO),
        (80, None, "0Mi", ZERO, ZERO),
    ],
)
def test_a_target_can_be_measured_and_reached(kinds, target, request_, limit, for_cpu, for_memory):
    given = {"requests": request_, "limits": limit}.items()
    for field, resource, other, cause in (
        (CPU, "cpu", "memory", for_cpu),
        (MEMORY, "memory", "cpu", for_memory),
    ):
        changes = {"autoscaling": {"maxReplicas": 3, field: target}}
        changes |= {
            f"deployment.resources.{side}.{resource}": each
            for side, each in given
            if each is not None
        }
        kinds.expect(manifest(NEUTRON, changes), cause)
        kinds.expect(
            manifest(NEUTRON, changes | {f"deployment.resources.requests.{other}": 0}), cause
        )


def paces():
    policy = {"type": "Percent", "value": 1, "periodSeconds": 1}
    yield from ({}, {"policies": []})
    yield from ({"stabilizationWindowSeconds": each} for each in (-1, 0, 3600, 3601))
    yield from ({"selectPolicy": each} for each in ("Max", "Min", "Disabled", "max", ""))
    for field, values in {
        "type": ["Pods", "Nodes"],
        "value": [0, 500],
        "periodSeconds": [0, 1800, 1801],
    }.items():
        yield from ({"policies": [policy | {field: each}]} for each in values)
        yield {"policies": [{key: each for key, each in policy.items() if key != field}]}


@pytest.mark.parametrize("direction", ["scaleUp", "scaleDown"])
def test_a_behavior_is_judged_as_that_of_a_horizontalpodautoscaler(kinds, direction):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "a"}
    for pace in paces():
        spec = {"scaleTargetRef": target, "maxReplicas": 9, "behavior": {direction: pace}}
        accepted = kinds.accepts_builtin(
            "/apis/autoscaling/v2", "horizontalpodautoscalers", {"spec": spec}
        )
        refusal = kinds.refusal(manifest(NEUTRON, scaling(behavior={direction: pace})))
        assert (refusal is None) == accepted, pace


BLOCKS, MALFORMED = "lets no pod be evicted", "a percentage from 0% to 100%"
ONE = {"deployment.replicas": 1}


@pytest.mark.parametrize(
    ("budget", "more", "cause"),
    [
        ({}, {}, "exactly one of"),
        ({"minAvailable": 1, "maxUnavailable": 1}, {}, "exactly one of"),
        *(
            ({field: each}, {}, MALFORMED)
            for field in ("minAvailable", "maxUnavailable")
            for each in (-1, "1", "101%", "some")
        ),
        ({"maxUnavailable": 0}, {}, BLOCKS),
        ({"maxUnavailable": "0%"}, {}, BLOCKS),
        ({"maxUnavailable": "1%"}, ONE, None),
        ({"maxUnavailable": "100%"}, {}, None),
        ({"maxUnavailable": 5}, {}, None),
        ({"minAvailable": 2}, {}, None),
        ({"minAvailable": 3}, {}, BLOCKS),
        ({"minAvailable": "66%"}, {}, None),
        ({"minAvailable": "67%"}, {}, BLOCKS),
        ({"minAvailable": "50%"}, {"deployment.replicas": 2}, None),
        ({"minAvailable": "100%"}, {"deployment.replicas": 1000}, BLOCKS),
        ({"minAvailable": 0}, ONE, None),
        ({"minAvailable": "1%"}, ONE, BLOCKS),
        ({"minAvailable": 2}, scaling(minReplicas=2), BLOCKS),
        ({"minAvailable": 3}, scaling(minReplicas=4), None),
        ({"minAvailable": 3}, scaling(), BLOCKS),
    ],
    ids=identify,
)
def test_a_disruption_budget(kinds, budget, more, cause):
    kinds.expect(manifest(NEUTRON, more | {"podDisruptionBudget": budget}), cause)
