"""What is known of one member's success."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from reconciler.model.attempt import Attempt
from reconciler.model.job import Options
from reconciler.model.observation import Used
from reconciler.slurm.nodes import names_in


class Measured(NamedTuple):
    """An attempt that succeeded."""

    attempt: Attempt
    used: Used | None
    """None if some of its work ran where it could not be seen."""
    is_accounted: bool = False
    earlier: Sequence[Attempt] = ()
    """See `leading_to`."""

    @property
    def mib(self) -> int:
        return math.ceil(self.used.kib / 1024) if self.used else 0

    @property
    def seconds(self) -> int:
        """Of all its runs, since the last may have resumed from the others."""
        return _seconds(self.attempt)

    @property
    def seconds_in_all(self) -> int:
        return self.seconds + sum(map(_seconds, self.earlier))

    def too_small(self, cause: str) -> list[Options]:
        """The resources with which the same code ran out of memory, or of time."""
        return [each.options for each in self.earlier if (each.outcome, each.files) == (cause, self.attempt.files)]

    def placed(self, options: Options) -> Options:
        """The options, on as many nodes as it had."""
        return {**options, "nodes": str(len(names_in(self.attempt.runs[-1].nodes)) or 1)}


def leading_to(success: Attempt, history: Sequence[Attempt]) -> list[Attempt]:
    """The attempts whose work it may have gone on with, since it had their folder or a copy of that."""
    found, later = [], success
    for each in reversed([each for each in history if each.number < success.number and each.runs]):
        if each.has_succeeded or each.fresh != later.fresh or not (each.version == later.version or later.resumes):
            break
        found.append(later := each)
    return found


def _seconds(attempt: Attempt) -> int:
    return sum(max(run.ended - run.started, 0) for run in attempt.runs)
