"""Assertions about traffic.

Each check repeats until it holds or its deadline passes. To hold, it has to be true of a whole
batch of new connections in a row.
"""

import time
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from typing import TypeVar

from harness import barrier
from harness.places import Place, Target
from lab import steps
from lab.cluster import probe

T = TypeVar("T")

DEADLINE = 30
# A fair choice between two backends picks the same one this often once in 16 million batches.
BATCH = 24
HIDDEN = "any address but the client's"


def eventually(attempt: Callable[[float], T], what: object = "the condition") -> T:
    """Calls `attempt` until it raises nothing. Its argument is a timeout for sockets.

    That starts short, because a packet sent too early is often lost without a word, and grows, so
    that a slow machine passes too.
    """
    __tracebackhide__ = True
    deadline, timeout = time.monotonic() + DEADLINE, 0.2
    while True:
        try:
            return attempt(timeout)
        except (AssertionError, OSError, steps.Failure) as error:
            if time.monotonic() > deadline:
                reason = f"{type(error).__name__}: {error}"
                raise AssertionError(f"{what}, still after {DEADLINE} s: {reason}") from None
            time.sleep(timeout / 10)
            timeout = min(timeout * 1.5, 3)


def for_each(
    client: Place, targets: Iterable[Target], attempt: Callable[[Target, float], object]
) -> None:
    __tracebackhide__ = True
    targets = list(targets)
    assert targets, "there is nothing to check"
    for target in targets:
        eventually(partial(attempt, target), f"{client} to {target}")


def check_source(answer: probe.Answer, client: Place, target: Target, source: Place | str) -> None:
    if isinstance(source, Place):
        assert answer.source == source.address(target.family)
    elif source == HIDDEN:
        assert answer.source != client.address(target.family)
    else:
        assert answer.source == source


def expect_answers(
    client: Place,
    targets: Iterable[Target],
    *backends: Place,
    source: Place | str | None = None,
    port: int | None = None,
) -> None:
    """Each of the backends answers at each target, and nobody else does.

    `source` is the address that they see, its place, or HIDDEN; `port` is the one they listen on.
    """
    __tracebackhide__ = True
    names = {backend.name for backend in backends}

    def attempt(target: Target, timeout: float) -> None:
        seen = set()
        for _ in range(BATCH):
            answer = client.ask(target, timeout)
            assert answer.who in names
            assert port is None or answer.port == port
            if source:
                check_source(answer, client, target, source)
            seen.add(answer.who)
        assert seen == names

    for_each(client, targets, attempt)


def expect_refusal(client: Place, targets: Iterable[Target]) -> None:
    """The client gets an error at once, and is not left to time out."""
    __tracebackhide__ = True

    def attempt(target: Target, timeout: float) -> None:
        try:
            answer = client.ask(target, timeout)
        except (ConnectionRefusedError, PermissionError):  # the latter: by the sender's own host
            return
        raise AssertionError(f"{answer.who} answered")

    for_each(client, targets, attempt)


def expect_no_answer(
    client: Place,
    targets: Iterable[Target],
    source: str | None = None,
    *,
    control: Place | tuple[Place, Iterable[Target]],
    lagging: Iterable[Place] = (),
) -> None:
    """Refused or dropped, once every change is in force on all nodes but the `lagging` ones.

    The `control` is asked at the same moment, and has to answer in half the time that the silence
    lasts. It is a place that the client can reach, or another client with its targets.
    """
    __tracebackhide__ = True
    targets = list(targets)
    witness, open_targets = (client, control.targets()) if isinstance(control, Place) else control
    open_targets = list(open_targets)
    assert targets and open_targets, "there is nothing to check"

    def who_answers(asker: Place, target: Target, timeout: float) -> str | None:
        try:
            return asker.ask(target, timeout, source if asker is client else None).who
        except OSError:
            return None

    def attempt(timeout: float) -> None:
        def ask_all(asker: Place, some: list[Target], seconds: float) -> list[tuple]:
            return [(t, steps.Background(partial(who_answers, asker, t, seconds))) for t in some]

        # Side by side, since silence takes the whole timeout.
        shut = ask_all(client, targets * 3, 2 * timeout)
        controls = ask_all(witness, open_targets, timeout)
        assert not {target: task.result() for target, task in shut if task.result()}
        assert not [target for target, task in controls if not task.result()], "silent controls"

    for asker, some in ((client, targets), (witness, open_targets)):
        for target in some:
            asker.prepare(target)
    barrier.wait([place.name for place in lagging])
    eventually(attempt, f"{client} gets answers, or its control none")


def open_flow(client: Place, target: Target, backend: Place) -> closing[probe.Connection]:
    """A connection that `backend` has answered on, for tests of what becomes of it later."""

    def attempt(timeout: float) -> probe.Connection:
        connection = client.connect(target, timeout)
        try:
            assert connection.ask().who == backend.name
        except BaseException:
            connection.close()
            raise
        connection.socket.settimeout(DEADLINE)
        return connection

    return closing(eventually(attempt, f"{client} to {target}"))


def expect_on_flow(connection: probe.Connection, backend: Place) -> None:
    """The same source port comes to be answered by `backend`."""
    __tracebackhide__ = True

    def attempt(timeout: float) -> None:
        connection.socket.settimeout(timeout)
        assert connection.ask().who == backend.name

    eventually(attempt, connection.socket)
