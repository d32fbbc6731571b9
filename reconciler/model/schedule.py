"""When a job recurs. An occurrence is a moment at which a run is due, in seconds since the epoch."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

_LONGEST_SHIFT = timedelta(hours=3)
"""No clock is put back or forward by more for daylight saving."""


@dataclass(frozen=True, slots=True)
class Schedule:
    """A time of day is one occurrence a day, whatever the clocks do. An hour of `*` is every hour that really passes.

    A time that comes twice counts the first time, and one that is jumped over is taken by the clock before the jump.
    """

    cron: str
    timezone: str = "UTC"

    def after(self, moment: int) -> int:
        """The first later occurrence. Raises ValueError if there is none, or cronsim's error for a bad field."""
        return min(self._around(moment, backwards=False))

    def latest(self, moment: int) -> int:
        """The last occurrence that is not later."""
        return max(self._around(moment, backwards=True), default=0)

    def _around(self, moment: int, backwards: bool) -> Iterator[int]:
        """The occurrences on one side of `moment`, to a little beyond the nearest: a shift can disorder them."""
        from cronsim import CronSim

        zone = UTC if self.timezone == "UTC" else ZoneInfo(self.timezone)
        start, nearest = datetime.fromtimestamp(moment + backwards, zone), None
        if self.cron.split()[1] != "*":
            start = start.replace(tzinfo=None) + (_LONGEST_SHIFT if backwards else -_LONGEST_SHIFT)
        for time in CronSim(self.cron, start, reverse=backwards):
            if nearest and (time.tzinfo or abs(time - nearest) > _LONGEST_SHIFT):
                return
            due = int((time if time.tzinfo else time.replace(tzinfo=zone)).timestamp())
            if (due <= moment) == backwards:
                nearest = nearest or time
                yield due


def occurrence_text(due: int) -> str:
    return datetime.fromtimestamp(due, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
