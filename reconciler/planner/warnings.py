"""Warns where a job's first submission may double work that exists under another name, or outside the project."""

from collections.abc import Iterable, Iterator

from reconciler.model.ledger import Attempt
from reconciler.model.observation import Row
from reconciler.model.plan import Step


def doubles(steps: Iterable[Step], strangers: Iterable[Row], undeclared: Iterable[Attempt]) -> list[str]:
    """`undeclared` are the current attempts of members that no manifest has any more."""
    firsts = [step.draft for step in steps if step.draft and step.draft.number == 1]
    if not firsts:
        return []
    return list(dict([*_namesakes(firsts, strangers), *_renames(firsts, undeclared)]).values())


def _namesakes(firsts: Iterable[Attempt], strangers: Iterable[Row]) -> Iterator[tuple[str, str]]:
    by_name = {row.name: row.slurm_id for row in strangers}
    for draft in firsts:
        if slurm_id := by_name.get(draft.options.get("job-name", draft.manifest)):
            cause = f"{draft.manifest} is new, but your job {slurm_id} has its name and is alive."
            fix = f"If they are the same work, take it over with `reconciler adopt {draft.manifest} {slurm_id}`."
            yield draft.manifest, f"{cause} {fix}"


def _renames(firsts: Iterable[Attempt], undeclared: Iterable[Attempt]) -> Iterator[tuple[str, str]]:
    worth_keeping = (each for each in undeclared if each.outcome in ("", "succeeded") and not each.stop)
    by_version = {attempt.version: attempt.manifest for attempt in worth_keeping}
    for draft in firsts:
        if (old := by_version.get(draft.version, draft.manifest)) != draft.manifest:
            cause = f"{draft.manifest} is new, but has the same work as {old}, which is gone."
            yield draft.manifest, f"{cause} If it was renamed, `renamed_from: {old}` keeps that run."
