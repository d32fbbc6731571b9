"""Whose logs are asked for."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from reconciler.commands import lookup
from reconciler.commands.job_history import JobHistory
from reconciler.commands.seeing import perhaps_unread
from reconciler.commands.slurm_ids import attempts_with, no_such_id, parse_id
from reconciler.errors import Permanent
from reconciler.model.request import Selection
from reconciler.planner.selection import check_clusters
from reconciler.workspace.workspace import Workspace


class Choice(NamedTuple):
    history: JobHistory
    number: int | None
    """Of the attempt, if it is not simply the one that `status` shows."""

    @property
    def key(self) -> tuple[str, int | None]:
        return self.history.name, self.number


def choose(
    workspace: Workspace, known: lookup.Known, selection: Selection, index: int | None, number: int | None
) -> list[Choice]:
    """A name may also be a Slurm id. There is at least one choice."""
    check_clusters(selection, workspace.config)
    found = (each for name in selection.names or ("*",) for each in _named(workspace, known, name, index, number))
    chosen = {(each.history.cluster, each.key): each for each in found if _is_selected(each.history, selection)}
    if not chosen:
        known.raise_failure()
        error = Permanent("No job matches all of that.", "`reconciler status` shows how they stand.")
        raise perhaps_unread(workspace, error) if selection.labels else error
    for cluster in {cluster for cluster, _ in chosen}:
        lookup.need_shell(workspace, cluster, "logs")
    return list(chosen.values())


def afresh(workspace: Workspace, choices: Collection[Choice]) -> Iterator[Choice]:
    """As they stand now. A job is followed to another cluster, and an attempt stays on its own."""
    known = lookup.Known(workspace)
    in_place = {(each.cluster, each.member): each for each in known.everywhere}
    for old, number in choices:
        if old.cluster in known.failures:
            raise known.failures[old.cluster]
        if history := in_place.get((old.cluster, old.member)) if number else known.by_member.get(old.member):
            yield Choice(history, number)


def _named(workspace: Workspace, known: lookup.Known, name: str, index: int | None, number: int | None) -> list[Choice]:
    slurm_id = parse_id(name)
    if slurm_id and not known.matching(name):
        return _with_id(workspace, known, slurm_id, index, number)
    found = known.named(name, index)
    declared = [each for each in found if each.status]
    return [Choice(each, number) for each in declared or found]


def _with_id(
    workspace: Workspace, known: lookup.Known, slurm_id: str, index: int | None, number: int | None
) -> list[Choice]:
    if number:
        raise Permanent(f"The Slurm id {slurm_id} names an attempt already.", "Leave out --attempt, or name the job.")
    known.recall()
    found = [each for name in workspace.sites for each in _on_cluster(workspace, name, known.everywhere, slurm_id)]
    if not found:
        known.raise_failure()
        raise no_such_id(slurm_id)
    return [each for each in found if index in (None, each.history.member[1])]


def _on_cluster(workspace: Workspace, cluster: str, known: Sequence[JobHistory], slurm_id: str) -> list[Choice]:
    if not (histories := {each.member: each for each in known if each.cluster == cluster}):
        return []
    attempts = [attempt for each in histories.values() for attempt in each.attempts]
    layout = next(iter(histories.values())).survey.layout
    found = attempts_with(slurm_id, workspace.sites[cluster], layout, attempts)
    return [Choice(histories[each.member], each.number) for each in found]


def _is_selected(history: JobHistory, selection: Selection) -> bool:
    status = history.status
    labels = status.job.handling.labels if status and status.job else {}
    is_in_state = selection.holds_state(status) if status else not selection.states
    return is_in_state and selection.holds_cluster(history.cluster) and selection.labels.items() <= labels.items()
