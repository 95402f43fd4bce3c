"""A real API server takes the same schedules in the operators' kinds as in a CronJob."""

import random

import pytest
from crd_rig import installed
from crd_samples import CENTRAL, POD, manifest


@pytest.fixture(scope="module")
def kinds(api):
    with installed(api) as made:
        yield made


MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
DAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"]
FIELDS = [(0, 59, []), (0, 23, []), (1, 31, []), (1, 12, MONTHS), (0, 6, DAYS)]
ODD_ITEMS = ["", "-", "1-", "-1", "1-2-3", "*-5", "*-9-1", "1-*", "**", "*/", "/2", "*/2/2", "*/-1"]
ODD_ITEMS += ["L", "1#2", "1.5", "may", "sun", "monday", "*/mon"]

DESCRIPTORS = ["yearly", "annually", "monthly", "weekly", "daily", "midnight", "hourly", "reboot"]
DESCRIPTORS += ["", "Daily", "daily ", "daily\n", "daily * * * *", "every", "every\t1h"]
DURATIONS = ["", "1h30m", "1.5h", ".5s", "1.s", ".s", "0", "00", "5", "-1m", "+1m", "1h-1m", "1d"]
DURATIONS += ["1H", "h", " 1h", "1h ", "1h 1m", "1ms1us1ns", "1\u00b5s", "1\u03bcs"]
WHOLE = ["", " ", "daily", " @daily", "0 2 * *", "0 0 2 * * *", " 0\t2  * * *\n", "0 2\n* * *"]
WHOLE += ["TZ=UTC 0 2 * * *", "CRON_TZ=UTC 0 2 * * *", "TZ=UTC @daily", "*-TZ * * * *"]


def in_field(index, text):
    return " ".join(text if each == index else "*" for each in range(5))


def edges():
    for index, (low, high, names) in enumerate(FIELDS):
        for value in (low - 1, low, high, high + 1, *names):
            yield in_field(index, str(value))
    yield from (in_field(0, each) for each in ODD_ITEMS)
    for end in range(1, 60):
        yield from (in_field(0, f"{end}-{other}") for other in (end - 1, end))
    for index, (low, _, names) in enumerate(FIELDS):
        for number, name in enumerate(names, low):
            yield from (in_field(index, f"{name}-{other}") for other in (number - 1, number))


def mixture(chance):
    def value(low, high, names):
        if names and chance.random() < 0.4:
            return chance.choice([str.upper, str.lower, str.title])(chance.choice(names))
        return chance.choice(["", "", "", "0", "+"]) + str(chance.randint(low, high + 1))

    def item(field):
        if chance.random() < 0.05:
            return chance.choice(ODD_ITEMS)
        one, span = value(*field), f"{value(*field)}-{value(*field)}"
        step = chance.choice(["/0", "/1", "/07", "/+2", "/100", *[""] * 9])
        return chance.choice(["*", "?", one, one, span]) + step

    lists = ([item(field) for _ in range(chance.choice([0, 0, 1, 2]))] for field in FIELDS)
    return " ".join(",".join(items or "*") for items in lists)


def sample():
    chance = random.Random(1)
    return [mixture(chance) for _ in range(200)]


@pytest.mark.parametrize(
    "schedules",
    [
        WHOLE,
        [f"@{each}" for each in DESCRIPTORS],
        [f"@every {each}" for each in DURATIONS],
        list(edges()),
        sample(),
    ],
    ids=["whole", "descriptors", "durations", "edges", "sample"],
)
def test_the_verdict_is_that_on_a_cronjob(kinds, schedules):
    verdicts = set()
    for schedule in schedules:
        spec = {"schedule": schedule, "jobTemplate": {"spec": {"template": {"spec": POD}}}}
        accepted = kinds.accepts_builtin("/apis/batch/v1", "cronjobs", {"spec": spec})
        refusal = kinds.refusal(manifest(CENTRAL, {"backup.schedule": schedule}))
        assert (refusal is None) == accepted, (schedule, refusal)
        verdicts.add(accepted)
    assert verdicts == {True, False}


@pytest.mark.parametrize(
    ("schedule", "cause"),
    [
        ("99 * * * *", "minute must be"),
        ("* */0 * * *", "hour must be"),
        ("* * 0 * *", "day of the month must be"),
        ("* * * 13 *", "JAN to DEC"),
        ("* * * * 7", "SUN to SAT"),
        ("5-1 * * * *", "runs backwards"),
        ("@sometimes", "five cron fields"),
        ("TZ=UTC 0 2 * * *", "time zone"),
    ],
)
def test_a_refusal_names_its_cause(kinds, schedule, cause):
    for kind, field in kinds.places("schedule"):
        refusal = str(kinds.refusal(manifest(kind, {field: schedule})))
        assert f"spec.{field}" in refusal and cause in refusal
