"""What `gc` may delete: the folders and logs of attempts on record that nothing declared, live or needed refers to.

Only paths that the ledger accounts for are ever named, so what a user or a concurrent pass put beside them is safe.
The attempts' own folders are never named here: see folding.py.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from reconciler.commands.gc import environments
from reconciler.errors import Refused
from reconciler.model import spec
from reconciler.model.attempt import Attempt, Member, ticket_text
from reconciler.model.layout import Layout, result_folder, set_aside_folder, state_folder, work_folder
from reconciler.model.ledger import Ledger
from reconciler.model.observation import Restart
from reconciler.model.plan import Plan
from reconciler.model.project import Project
from reconciler.planner import inputs
from reconciler.planner.versions import declared_versions
from reconciler.slurm import filenames
from reconciler.slurm.states import is_alive

Kind = Literal["work folder", "state folder", "logs", "shipped files", "environment", "published", "unfinished copy"]


class Piece(NamedTuple):
    kind: Kind
    attempt: Attempt
    succeeded: bool = False
    """Whether it holds the results of a version that would not run again if it were declared again."""
    note: str = ""
    """The file which says that a published path is ours, and which goes after it."""


@dataclass(frozen=True, slots=True)
class Sorting:
    garbage: Mapping[str, Piece]
    """By path."""
    kept: Collection[Attempt]
    untouchable: Collection[str]
    """The users' own folders, inputs and outputs, wherever they lie."""
    shipping: bool
    """Whether a pass may be shipping files that this checkout does not know, and so may count on any blob."""


def sort_out(project: Project, plan: Plan, ledger: Ledger) -> Sorting:
    """`plan` is for all jobs, and `ledger` holds its archive too."""
    _refuse_strays(plan, ledger)
    jobs, versions = {job.name: job for job in project.jobs}, declared_versions(plan)
    kept = _kept(project, plan, ledger, versions)
    tickets, shipped = {each.ticket for each in kept}, {job.files.digest for job in project.jobs}
    garbage: dict[str, Piece] = {}
    resuming = [each for each in kept if each.resumes and not each.has_succeeded]
    in_use = {each.resumes for each in resuming} | {f"{each.base}/files/{each.resumes_files}.list" for each in resuming}
    for attempt in ledger:
        job = jobs.get(attempt.job)
        for path, kind in _paths(attempt, plan.survey.layout):
            declared = (kind == "state folder" and job and job.work.revision == attempt.revision) or (
                kind == "shipped files" and attempt.files in shipped
            )
            if declared or attempt.ticket in tickets:
                in_use.add(path)
            elif path not in garbage or not garbage[path].succeeded:
                garbage[path] = Piece(kind, attempt, kind == "work folder" and attempt.has_succeeded)

    unused = environments.unused(project, plan, ledger, kept)
    garbage |= {path: Piece("environment", attempt) for path, attempt in unused.items()}
    layout, here = plan.survey.layout, [job for job in project.jobs if job.cluster == plan.cluster]
    untouchable = {each.workdir for each in ledger if each.workdir}
    untouchable |= {layout.absolute(job.work.workdir) for job in here if job.work.workdir}
    untouchable |= {path for job in here for path in job.work.outputs.values() if path.startswith("/")}
    untouchable |= inputs.paths(here, layout)
    shipping = any(
        each.is_draft and (each.version != versions.get(each.member) or each.files not in shipped) for each in kept
    )
    return Sorting({path: piece for path, piece in garbage.items() if path not in in_use}, kept, untouchable, shipping)


def clear_of(garbage: Mapping[str, Piece], untouchable: Iterable[str], real: Mapping[str, str]) -> dict[str, Piece]:
    """The garbage that neither holds an untouchable path nor lies in one. `real` resolves symbolic links.

    A `workdir` such as the user's home may hold all of our folders, and that does not make them the user's.
    """
    theirs = {PurePosixPath(real[path]) for path in untouchable}
    around = {parent for path in theirs for parent in (path, *path.parents)}

    def is_clear(path: PurePosixPath, base: PurePosixPath) -> bool:
        inside = any(parent in theirs and not base.is_relative_to(parent) for parent in path.parents)
        return not inside and path not in around

    return {
        path: piece
        for path, piece in garbage.items()
        if is_clear(PurePosixPath(real[path]), PurePosixPath(real[piece.attempt.base]))
    }


def _kept(project: Project, plan: Plan, ledger: Ledger, versions: Mapping[Member, str]) -> list[Attempt]:
    whole = {job.name for job in project.jobs if job.handling.frozen or job.cluster != plan.cluster}
    alive = {attempt.ticket for pairs in plan.live.values() for attempt, _ in pairs}
    status = [each.attempt for each in plan.statuses if each.attempt]
    recurring = {job.name for job in project.jobs if job.series}
    newest_results = {each.member: each for each in ledger if each.job in recurring and each.has_succeeded}
    runs = [*newest_results.values(), *(each.last_run for each in plan.statuses if each.last_run)]
    anchors = [*status, *(each for each in ledger if each.ticket in alive or each.is_open)]
    wanted = {(job, version) for (job, _), version in versions.items()} | {(e.job, e.version) for e in anchors}
    wanted |= {(each.job, each.version) for each in runs}
    replayed = {each.replays for each in anchors}

    def is_a_past_run(attempt: Attempt) -> bool:
        return attempt.job in recurring and not attempt.is_open

    # An attempt of an older version reads older outputs. Which ones is not on record, so all of them stay.
    older = (each for each in anchors if each.version != versions.get(each.member) and not is_a_past_run(each))
    needed = {name for each in older for name in spec.needs(ledger.specs.get(each.spec, {}), each)}
    any_might_be = any("${{" in name for name in needed)
    needed |= {job.manifest for job in project.jobs if job.handling.renamed_from in needed - {""}}
    return [
        each
        for each in ledger
        if (each.job, each.version) in wanted
        or each.job in whole
        or ticket_text(each.ticket) in replayed
        or any_might_be
        or not needed.isdisjoint([each.manifest, each.home])
    ]


def _paths(attempt: Attempt, layout: Layout) -> Iterator[tuple[str, Kind]]:
    if not (attempt.base.startswith("/") and attempt.version and re.fullmatch(r"[^./][^/]*", attempt.home)):
        return
    if not attempt.workdir:
        folder = work_folder(attempt)
        yield from ((path, "work folder") for path in (f"{folder}.ready", result_folder(attempt), folder))
        extras = f"{folder}.resumed" * bool(attempt.resumes), set_aside_folder(attempt)
        yield from ((path, "work folder") for path in extras if path)
    yield state_folder(attempt), "state folder"
    if not attempt.has_succeeded:
        yield layout.unfinished_mark(attempt), "logs"
    if attempt.files:
        yield f"{attempt.base}/files/{attempt.files}", "shipped files"
        yield file_list(attempt), "shipped files"
    for pattern in (attempt.stdout, attempt.stderr):
        path = filenames.expand(pattern, attempt, "", Restart())
        if path.startswith(f"{attempt.base}/logs/") and PurePosixPath(path).name.startswith(attempt.token):
            yield path, "logs"


def file_list(attempt: Attempt) -> str:
    return f"{attempt.base}/files/{attempt.files}.list"


def _refuse_strays(plan: Plan, ledger: Ledger) -> None:
    pattern, tokens = plan.survey.layout.token_pattern(), {attempt.token for attempt in ledger}
    for row in plan.survey.rows:
        if (found := pattern.search(row.workdir)) and found[1] not in tokens and is_alive(row):
            raise Refused(
                f"Job {row.slurm_ref} is this project's, but the ledger does not say which files it uses.",
                "If a pass has just submitted it, try again. Otherwise wait for it to end.",
            )
