"""Reads `schedule`, and finds the jobs that recur together: those that have one, and all that need them."""

from collections.abc import Iterable
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from reconciler.manifests.document import Values
from reconciler.manifests.faults import Faults, Place, did_you_mean
from reconciler.manifests.layers import Origin
from reconciler.model.job import Job, Need
from reconciler.model.schedule import Schedule

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_FIELDS = 'Write minute, hour, day of the month, month and day of the week, in quotes: "30 2 * * *".'
_SOME_MOMENT = 1_700_000_000


def read_schedule(values: Values, origin: Origin) -> Schedule | None:
    if "schedule" not in values:
        return None
    from cronsim import CronSimError

    written, zone = " ".join(values["schedule"].split()), values.get("timezone", "UTC")
    if zone != "UTC" and not _is_zone(zone):
        fix = did_you_mean(zone, sorted(available_timezones()), "Name one as Europe/Berlin or America/New_York.")
        origin.error(("timezone",), f"There is no time zone `{zone}`.", fix)
        return None
    schedule = Schedule(_NICKNAMES.get(written.lower(), written), zone)
    if (count := len(schedule.cron.split())) != 5:
        origin.error(("schedule",), f"`schedule` has {count} fields, and not five.", _FIELDS)
        return None
    try:
        schedule.after(_SOME_MOMENT)
    except (CronSimError, ValueError) as error:
        fault = str(error).lower() if isinstance(error, CronSimError) else "it never comes"
        origin.error(("schedule",), f"`{written}` is no schedule: {fault}.", _FIELDS)
        return None
    return schedule


@cache
def _is_zone(name: str) -> bool:
    """`localtime` would be another zone on each machine that makes a pass."""
    try:
        return name != "localtime" and bool(ZoneInfo(name))
    except (LookupError, ValueError, OSError):
        return False


def with_series(jobs: tuple[Job, ...], faults: Faults) -> tuple[Job, ...]:
    """`jobs` has each after those that it needs."""
    if not any(job.handling.schedule for job in jobs):
        return jobs
    series, by_name = _Series(), {job.name: job for job in jobs}
    for job in jobs:
        for need in job.needs:
            series.join(job.name, series.of_need(need))
        if job.handling.schedule:
            series.join(job.name, job.name)
    joined = tuple(job._replace(series=name) if (name := series.of(job.name)) else job for job in jobs)
    _check([job for job in joined if job.series], by_name, faults)
    return joined


class _Series:
    """Sets of jobs, each known by the name of one that has a schedule."""

    def __init__(self) -> None:
        self._above: dict[str, str] = {}
        self._of_need: dict[Need, str] = {}

    def of(self, name: str) -> str:
        """Empty for a job that does not recur."""
        while name in self._above and self._above[name] != name:
            self._above[name] = self._above[self._above[name]]
            name = self._above[name]
        return name if name in self._above else ""

    def of_need(self, need: Need) -> str:
        if need not in self._of_need:
            recurring = [name for name in need.jobs if name in self._above]
            for name in recurring:
                self.join(name, recurring[0])
            self._of_need[need] = recurring[0] if recurring else ""
        return self._of_need[need]

    def join(self, name: str, other: str) -> None:
        if other:
            self._above[self.of(name) or name] = self.of(other) or other


def _check(jobs: Iterable[Job], by_name: dict[str, Job], faults: Faults) -> None:
    for job in jobs:
        place, first = Place(job.path, job.line), by_name[job.series]
        if job.handling.service:
            message = f"A service never ends, so it cannot recur with the schedule of `{first.manifest}`."
            faults.error(place, message, "Remove `restart`, or what makes it recur: `schedule` or `needs`.")
        if job.handling.schedule not in (None, first.handling.schedule):
            message = f"`{job.manifest}` and `{first.manifest}` are joined by `needs`, and have different schedules."
            faults.error(place, message, "Give them one, or hand the data over by an absolute path and not `needs`.")
        if job.handling.schedule and "begin" in job.options:
            faults.error(place, "`schedule` sets --begin itself.", "Remove `begin`.")
