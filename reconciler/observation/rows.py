"""Which rows of the queue, or of accounting, belong to an attempt."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import chain

from reconciler.model.attempt import Attempt, Ticket
from reconciler.model.observation import Row, Survey
from reconciler.slurm.states import is_alive


class Rows:
    """Rows, found by the attempt that they belong to. A stranger's are never found, whatever their id or name."""

    def __init__(self, rows: Iterable[Row], survey: Survey) -> None:
        find_token = cache(survey.layout.token_pattern().search)  # The tasks of an array share their folder.
        self.ours: dict[Ticket, list[Row]] = {}
        self.others: dict[tuple[str, int | None], list[Row]] = {}
        for row in rows:
            if found := find_token(row.workdir):
                self.ours.setdefault((found[1], row.slot), []).append(row)
            else:
                self.others.setdefault((row.slurm_id, row.slot), []).append(row)

    @cached_property
    def arrays(self) -> set[tuple[str, str]]:
        return {(token, row.slurm_id) for (token, _), some in self.ours.items() for row in some}

    def of(self, attempt: Attempt) -> Sequence[Row]:
        if attempt.adopted:
            return [row for row in self._with_id((attempt.slurm_id, attempt.slot)) if row.name == attempt.adopted]
        rows = self.ours.get(attempt.carrier, ())
        return [row for row in rows if row.slurm_id == attempt.slurm_id or not _is_refusal(row)]

    def going_on(self, attempt: Attempt) -> Row | None:
        """Its row, if all is as on record: it is open and wanted, and its job is alive, its own and has no twin."""
        if attempt.outcome or attempt.stop or attempt.pack_size or attempt.adopted:
            return None
        rows = self.ours.get((attempt.token, attempt.slot), ())
        return row if len(rows) == 1 and (row := rows[0]).slurm_id == attempt.slurm_id and is_alive(row) else None

    def _with_id(self, key: tuple[str, int | None]) -> Sequence[Row]:
        """Also among rows with a token, as a job of a ledger that was given up can be adopted."""
        return self.others.get(key) or self._tokened.get(key, ())

    @cached_property
    def _tokened(self) -> dict[tuple[str, int | None], list[Row]]:
        by_id: dict[tuple[str, int | None], list[Row]] = {}
        for row in chain.from_iterable(self.ours.values()):
            by_id.setdefault((row.slurm_id, row.slot), []).append(row)
        return by_id


def _is_refusal(row: Row) -> bool:
    """Slurm keeps a failed record of a job that it refused for want of such a node, though it never queued it."""
    return row.state == "FAILED" and not row.nodes
