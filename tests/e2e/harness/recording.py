"""What `ovenbird flows` says of packets."""

from harness.checks import eventually
from harness.cluster import NAMESPACE
from harness.places import Place, Target
from harness.tracing import answer_of
from lab.cluster import kube


def flows(*flags: str, **wanted: object) -> list[kube.Object]:
    """Of the tests' namespace: those with these fields."""
    found = answer_of("flows", "-n", NAMESPACE, *flags)["flows"]
    return [flow for flow in found if wanted.items() <= flow.items()]


def expect_recorded(
    client: Place, target: Target, sent_from: str | None = None, **wanted: object
) -> kube.Object:
    """Sends again and again until the one flow with these fields is there."""
    __tracebackhide__ = True

    def attempt(_):
        client.send([target], sent_from)
        found = flows("--verdict=dropped", "--pod", client.name)
        matching = [flow for flow in found if wanted.items() <= flow.items()]
        assert len(matching) == 1, found
        return matching[0]

    return eventually(attempt, f"a drop with {wanted}")
