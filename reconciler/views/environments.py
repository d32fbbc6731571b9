"""The environments of `packages` in a plan: as part of its document, and in words."""

from collections.abc import Iterable, Iterator
from typing import TypedDict

from reconciler.model.plan import Plan
from reconciler.views.lines import Line

_CHANGES = 20


class PackageChange(TypedDict):
    package: str
    before: str | None
    after: str | None


class EnvironmentEntry(TypedDict):
    file: str | None
    """None for packages that a job keeps, and that no manifest has any more."""
    cluster: str
    id: str
    state: str
    """`to build`, `building`, `ready`, `failed`, or `not needed` while it has only outdated jobs."""
    jobs: list[str]
    changes: list[PackageChange]
    log: str | None
    """The path of that of its last build."""


def entries(plans: Iterable[Plan]) -> list[EnvironmentEntry]:
    """All but those that are ready and bring nothing new."""
    return [
        EnvironmentEntry(
            file=each.path or None,
            cluster=plan.cluster,
            id=each.name,
            state=each.state,
            jobs=list(each.jobs),
            changes=[PackageChange(package=name, before=before, after=after) for name, before, after in each.changes],
            log=each.log or None,
        )
        for plan in plans
        for each in plan.environments
        if each.state != "ready" or each.changes
    ]


def lines(entry: EnvironmentEntry, applied: bool) -> Iterator[Line]:
    state = entry["state"]
    yield Line(f"Packages{_of(entry['file'])}: {_in_words(entry, applied)}", "fault" if state == "failed" else "")
    if not applied and state not in ("building", "failed"):
        yield from _changes(entry["changes"])


def _in_words(entry: EnvironmentEntry, applied: bool) -> str:
    state, jobs, log = entry["state"], entry["jobs"], entry["log"]
    whose = jobs[0] if len(jobs) == 1 else f"{len(jobs):,} jobs"
    last_log = f"; the last build's log is {log}" if log else ""
    if state == "to build" and applied:
        return f"being built for {whose}; the next pass after that submits{last_log}"
    if state == "to build":
        return f"a build is coming, for {whose}{last_log}"
    if state == "not needed":
        return f"changed for {whose}; the build comes when a job next needs them"
    if state == "ready":
        return f"ready for {whose}"
    return f"{'being built' if state == 'building' else 'the build failed'}, for {whose}; its log is {log}"


def progress_line(path: str, log: str) -> str:
    latest = " ".join(log.splitlines()[-1].split()).removeprefix("reconciler: ") if log else "waiting to start"
    return f"Building packages{_of(path)}: {latest[:200]}"


def _of(path: str | None) -> str:
    return f" of {path}" if path else " of an earlier commit"


def _changes(changes: list[PackageChange]) -> Iterator[Line]:
    for change in changes[:_CHANGES]:
        name, before, after = change["package"], change["before"], change["after"]
        if before is None:
            yield Line(f"  + {name} {after}", "added")
        elif after is None:
            yield Line(f"  - {name} {before}", "removed")
        else:
            yield Line(f"  ~ {name} {before} → {after}", "warning")
    if len(changes) > _CHANGES:
        yield Line(f"  … and {len(changes) - _CHANGES:,} more", "note")
