"""Finds garbage and deletes it. That writes no file, so it works on a full disk."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace

from reconciler.cluster.files import Files
from reconciler.cluster.publisher import Publisher
from reconciler.commands.gc import environments, garbage, published
from reconciler.commands.gc.garbage import Piece, Sorting
from reconciler.commands.gc.looking import ASIDE, guarded_plans, with_archive
from reconciler.model.plan import Plan
from reconciler.model.request import Selection
from reconciler.planner import publications
from reconciler.views.garbage import Item
from reconciler.workspace.workspace import Workspace


def find(workspace: Workspace, selection: Selection, with_published: bool = False) -> list[Item]:
    items = []
    for cluster, every in _garbage(workspace, selection.clusters, with_published).items():
        pieces = {
            path: p for path, p in every.items() if selection.holds(p.attempt.job, p.attempt.manifest, cluster, {})
        }
        # What a gc that was killed had set aside counts under its own name.
        sizes = Files(workspace.shell(cluster)).occupied(path + end for path in pieces for end in ("", ASIDE))
        for path, piece in pieces.items():
            if found := [sizes[each] for each in (path, path + ASIDE) if each in sizes]:
                job, kind, succeeded = piece.attempt.job, piece.kind, piece.succeeded
                items.append(
                    Item(cluster=cluster, job=job, kind=kind, path=path, bytes=sum(found), succeeded=succeeded)
                )
    return items


def delete(workspace: Workspace, approved: list[Item]) -> list[Item]:
    """Deletes those of the items that are garbage still, and gives them.

    A pass records an attempt, and then relies on the files that it finds. So each item is first renamed, and only then
    is the ledger read for the last time: a pass is either seen there, or comes later and finds the item gone.
    """
    deleted, with_published = [], any(item["kind"] == "published" for item in approved)
    for cluster in dict.fromkeys(item["cluster"] for item in approved):
        files = Files(workspace.shell(cluster))
        unused = _garbage(workspace, (cluster,), with_published)[cluster]  # The user may have taken hours to answer.
        items = {item["path"]: item for item in approved if item["cluster"] == cluster and item["path"] in unused}
        doomed: list[str] = []
        try:
            unmoved = files.rename(items, "", ASIDE)
            unused = _garbage(workspace, (cluster,), with_published)[cluster]
            doomed = [path for path in items if path in unused]
        finally:
            if spared := items.keys() - set(doomed):
                files.rename(spared, ASIDE, "")
        files.delete([*(path for path in doomed if path in unmoved), *(path + ASIDE for path in doomed)])
        if notes := [note for path in doomed if (note := unused[path].note)]:
            files.delete(notes)
        deleted += [items[path] for path in doomed]
    return deleted


def _garbage(workspace: Workspace, clusters: tuple[str, ...], with_published: bool) -> dict[str, dict[str, Piece]]:
    return {plan.cluster: _of_cluster(workspace, plan, with_published) for plan in guarded_plans(workspace, clusters)}


def _of_cluster(workspace: Workspace, plan: Plan, with_published: bool) -> dict[str, Piece]:
    files, ledger = Files(workspace.shell(plan.cluster)), with_archive(workspace, plan, plan.ledger)
    sorting = garbage.sort_out(workspace.project, plan, ledger)
    pieces = {**sorting.garbage, **_earlier_builds(workspace, plan, sorting)}
    if sorting.shipping:
        pieces = {path: piece for path, piece in pieces.items() if piece.kind != "shipped files"}
    pieces = _blobs(workspace, plan, sorting, pieces) | pieces  # Blobs go first: only their lists lead to them.

    layout = plan.survey.layout
    inventory = Publisher(workspace.shell(plan.cluster)).inventory(layout)
    declared = list(publications.declared(workspace.project.jobs, layout))
    pieces |= published.stages(inventory, ledger)
    pieces |= published.abandoned(inventory, declared, ledger, layout) if with_published else {}
    targets = (path for path in (*declared, *(inventory.targets.keys() - pieces.keys())) if path.startswith("/"))
    untouchable = {*sorting.untouchable, *targets}
    if not (pieces and untouchable):
        return pieces
    bases = {piece.attempt.base for piece in pieces.values()}
    return garbage.clear_of(pieces, untouchable, files.resolve([*{*pieces, *bases, *untouchable}]))


def _earlier_builds(workspace: Workspace, plan: Plan, sorting: Sorting) -> dict[str, Piece]:
    """Of the environments that stay."""
    layout, builder = plan.survey.layout, workspace.sites[plan.cluster].builder
    users = {each.packages: each for each in sorting.kept if each.packages}
    names = [name for name in users if layout.environment_folder(name) not in sorting.garbage]
    newest = builder.builds(layout, names) if builder and names else {}
    return {path: Piece("environment", each) for path, each in environments.earlier_builds(plan, users, newest).items()}


def _blobs(workspace: Workspace, plan: Plan, sorting: Sorting, pieces: Mapping[str, Piece]) -> dict[str, Piece]:
    """The stored contents that only garbage lists name. A recipe may name one too, as the job's script."""
    lists = {path: piece for path, piece in pieces.items() if path == garbage.file_list(piece.attempt)}
    if not lists:
        return {}
    files, layout = Files(workspace.shell(plan.cluster)), plan.survey.layout
    declared = {job.files.digest: job.files.files for job in workspace.project.jobs}
    scripts = {job.work.script.content for job in workspace.project.jobs if job.work.script}
    in_use = {file.sha256 for each in declared.values() for file in each}
    in_use |= {hashlib.sha256(script).hexdigest() for script in scripts}
    in_use |= files.digests_in(
        {garbage.file_list(each) for each in sorting.kept if each.files}
        | {f"{layout.attempt_folder(each.token)}/recipes." for each in sorting.kept}
    )
    groups: dict[tuple[str, str], list[str]] = {}
    for path, piece in lists.items():
        groups.setdefault((piece.attempt.base, piece.attempt.manifest), []).append(path)
    return {
        replace(layout, base=base).blob(digest, executable): lists[paths[0]]
        for (base, _), paths in groups.items()
        for digest in sorted(files.digests_in(paths) - in_use)
        for executable in (False, True)
    }
