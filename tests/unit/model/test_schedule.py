"""Occurrences across daylight saving, and what is no schedule."""

from datetime import datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from reconciler.model.schedule import Schedule, occurrence_text
from tests.support.folder import Folder

ZONES = ["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe"]
"""Their clocks shift at two at night, at midnight, and by half an hour."""


def occurrences(schedule, start, end):
    moment, last = (int(datetime.fromisoformat(f"{each}Z").timestamp()) for each in (start, end))
    while (moment := schedule.after(moment)) < last:
        yield moment


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize(
    ("cron", "daily"), [("30 2 * * *", 1), ("15 23 * * *", 1), ("0 0 * * *", 1), ("*/30 2 * * *", 2)]
)
def test_a_year_has_every_day_once(zone, cron, daily):
    schedule = Schedule(cron, zone)
    year = list(occurrences(schedule, "2026-12-30T00:00", "2028-01-03T00:00"))
    days = [datetime.fromtimestamp(due, ZoneInfo(zone)).date() for due in year]
    days = [day for day in days if day.year == 2027]
    merged = (
        zone == "Australia/Lord_Howe" and daily == 2
    )  # Its 02:00 is put off to 02:30, which is an occurrence already.
    assert (len(days), len(set(days))) == (365 * daily - merged, 365)
    for due, following in pairwise(year):
        assert schedule.latest(due) == schedule.latest(following - 1) == due


@pytest.mark.parametrize("night", ["2027-03-28", "2027-10-31"])
@pytest.mark.parametrize("cron", ["30 2 * * *", "20 * * * *", "10,40 1-3 * * *"])
def test_it_is_the_same_from_any_moment_of_the_night(night, cron):
    schedule = Schedule(cron, "Europe/Berlin")
    start = int(datetime.fromisoformat(f"{night}T00:00Z").timestamp())
    known = [start - 2 * 86400]
    while known[-1] < start + 86400:
        known.append(schedule.after(known[-1]))
    for moment in range(start - 3600, start + 4 * 3600, 300):
        assert schedule.after(moment) == min(due for due in known if due > moment)
        assert schedule.latest(moment) == max(due for due in known if due <= moment)
    if cron.split()[1] == "*":
        assert {later - due for due, later in pairwise(known[1:])} == {3600}


def test_which_moment_a_shifted_time_is():
    schedule = Schedule("30 2 * * *", "Europe/Berlin")
    assert [*map(occurrence_text, occurrences(schedule, "2027-03-27T12:00", "2027-03-28T12:00"))] == [
        "2027-03-28T01:30:00Z"
    ]
    assert [*map(occurrence_text, occurrences(schedule, "2027-10-30T12:00", "2027-10-31T12:00"))] == [
        "2027-10-31T00:30:00Z"
    ]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("schedule: 0 0 2 * * *", "has 6 fields"),
        ("schedule: 61 2 * * *", "bad minute"),
        ("schedule: 0 0 30 2 *", "is no schedule"),
        ("schedule: '@daily'\ntimezone: Europe/Berln", "Europe/Berlin"),
        ("schedule: '@daily'\ntimezone: ../x", "no time zone"),
        ("schedule: '@daily'\nrestart: always", "never ends"),
        ("schedule: '@daily'\nsbatch: {begin: noon}", "--begin"),
        ("schedule: '@daily'\n---\nname: b\nrun: x\nneeds: [a]\nschedule: '@weekly'", "different schedules"),
        (
            "schedule: '@daily'\n---\nname: b\nrun: x\nschedule: '@weekly'\n---\nname: c\nrun: x\nneeds: [a, b]",
            "different",
        ),
    ],
)
def test_a_fault_is_named(keys, said, tmp_path):
    (fault,) = Folder(tmp_path).configure("").faults(f"run: x\n{keys}\n")
    assert said in fault
