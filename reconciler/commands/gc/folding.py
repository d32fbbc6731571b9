"""Gathers the records of settled attempts into a few files, and deletes the many that they came from."""

from collections.abc import Collection, Mapping, Sequence

from reconciler.cluster.files import Files
from reconciler.cluster.storage import Storage
from reconciler.commands.gc import garbage, settled
from reconciler.commands.gc.looking import ASIDE, guarded_plans, with_archive
from reconciler.model import codec
from reconciler.model.attempt import Attempt
from reconciler.model.layout import Layout
from reconciler.model.ledger import Ledger
from reconciler.model.plan import Plan
from reconciler.model.request import Selection
from reconciler.planner import marks
from reconciler.workspace.workspace import Workspace

_IN_A_FOLD = 2000
"""Attempts. Whoever wants one record of a fold is sent all of them."""


def fold(workspace: Workspace, selection: Selection, dry_run: bool) -> int:
    """Gives the number of attempts."""
    return sum(_fold(workspace, plan, selection, dry_run) for plan in guarded_plans(workspace, selection.clusters))


def _fold(workspace: Workspace, plan: Plan, selection: Selection, dry_run: bool) -> int:
    layout, shell = plan.survey.layout, workspace.shell(plan.cluster)
    if not isinstance(stored := workspace.sites[plan.cluster].ledger.read(layout), Ledger):
        return 0
    ledger, storage = with_archive(workspace, plan, stored), Storage(shell, workspace.project.config.project)
    chosen = [
        each for each in settled.settled(ledger, plan) if selection.holds(each.job, each.manifest, plan.cluster, {})
    ]
    claimed = storage.claimed(layout)
    whole = settled.whole_tokens(ledger, chosen) & claimed.keys()
    attempts = [each for each in chosen if each.token in whole or (each.slot or 0) in claimed.get(each.token, ())]
    if not dry_run:
        for start in range(0, len(attempts), _IN_A_FOLD):
            some = attempts[start : start + _IN_A_FOLD]
            storage.fold(layout, [each.ticket for each in some], codec.encode(Ledger(specs=ledger.specs).only(some)))
        _delete_folders(Files(shell), layout, whole, claimed)
        _delete_records(storage, Files(shell), layout, [each for each in attempts if each.token not in whole])
        storage.forget_marks(layout, _with_spare_marks(workspace, plan, chosen))
    return len(attempts)


def _delete_folders(files: Files, layout: Layout, tokens: Collection[str], present: Mapping[str, object]) -> None:
    """Each goes all at once, or a job could find its recipe and no claim. Without its recipe, it does no work."""
    files.delete(layout.attempt_folder(name) for name in present if name.endswith(ASIDE))  # A gc was killed.
    folders = [layout.attempt_folder(token) for token in tokens]
    files.rename(folders, "", ASIDE)
    files.delete(folder + ASIDE for folder in folders)


def _delete_records(storage: Storage, files: Files, layout: Layout, attempts: Sequence[Attempt]) -> None:
    """Their recipes stay for the sake of other slots. So they are retired before their claims go."""
    storage.retire(layout, [each.ticket for each in attempts], surely=True)
    names = ((each.token, f"{kind}.{each.slot or 0}") for each in attempts for kind in ("record", "claim"))
    files.delete(f"{layout.attempt_folder(token)}/{name}" for token, name in names)


def _with_spare_marks(workspace: Workspace, plan: Plan, attempts: Sequence[Attempt]) -> list[Attempt]:
    ledger = with_archive(workspace, plan, plan.ledger)
    kept = garbage.sort_out(workspace.project, plan, ledger).kept if marks.are_awaited(ledger) else ()
    awaited = {each.ticket for each in kept}
    return [each for each in attempts if marks.has_mark(each) and each.ticket not in awaited]
