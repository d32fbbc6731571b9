"""The checks that refuse a whole pass. Each says what lifts it."""

from collections.abc import Collection, Mapping, Sequence

from reconciler.errors import Refused
from reconciler.model.actions import Ending
from reconciler.model.ledger import Ledger, Missing
from reconciler.model.observation import Survey
from reconciler.model.plan import Plan
from reconciler.model.project import Config, Project
from reconciler.model.request import Approval, Request
from reconciler.slurm.states import phase


class Unsettled(Refused):
    def __init__(self) -> None:
        super().__init__("The change may end or rerun a job, so it waits until the files have stayed the same.")


class Rollback(Refused):
    def __init__(self, head: str, applied: str) -> None:
        super().__init__(
            f"Commit {head[:10]} does not descend from {applied[:10]}, the last one applied, and could undo it.",
            "Pull or merge first. --allow-rollback applies it anyway; --project NAME gives it its own namespace.",
        )
        self.applied = applied


def refusals(project: Project, plans: Sequence[Plan], request: Request, ahead: Collection[str]) -> list[Refused]:
    """`ahead` are those of `applied_commits` that the project's own does not descend from."""
    found = [
        *(_not_the_owner(plan.survey) for plan in plans),
        _wrong_branch(project) if request.mode != "cancel" else None,
        _rollback(project, plans, request, ahead),
        _mass_cancel(project, plans) if not request.overrides.allow_mass_cancel else None,
        _mass_rerun(project, plans) if not request.overrides.allow_mass_rerun else None,
        _unsettled(plans) if request.unsettled else None,
        _unreviewed_build(plans) if project.unreviewed else None,
    ]
    return [refusal for refusal in found if refusal]


def check_owner(survey: Survey) -> None:
    """For the commands that change something without making a pass."""
    if refusal := _not_the_owner(survey):
        raise refusal


def applied_commits(project: Project, plans: Sequence[Plan], request: Request) -> list[str]:
    """The last that each cluster was given, where the pass must not undo it."""
    if request.mode == "cancel" or request.overrides.allow_rollback:
        return []
    harmless = {"", project.checkout.commit, *request.overrides.allow_rollback_from}
    return sorted({plan.ledger.commit for plan in plans} - harmless)


def check_approval(approval: Approval, actions: Mapping[str, str]) -> None:
    """`actions` are those that the pass would take now, in the same form."""
    differences = [f"now: {words}" for digest, words in actions.items() if digest not in approval.actions]
    missing = [f"no longer: {words}" for digest, words in approval.actions.items() if digest not in actions]
    if differences or (missing and not approval.begun):
        listed = "".join(f"\n  {difference}" for difference in [*missing, *differences][:10])
        raise Refused(f"The plan is stale: the actions would now differ.{listed}", "Make a new plan.")


def starting_ledger(ledger: Ledger | Missing, survey: Survey, config: Config, request: Request) -> Ledger:
    """An empty ledger means that nothing has run, so it is assumed only where nothing says otherwise."""
    if isinstance(ledger, Ledger) and ledger.user not in ("", survey.user):
        raise Refused(
            f"This project's jobs belong to {ledger.user}, and not to {survey.user}.",
            f"Connect as that user, or take a namespace of your own with --project NAME. With `owner: {ledger.user}` "
            "in the cluster's settings, anyone may look.",
        )
    if isinstance(ledger, Ledger) and ledger.moved_to:
        raise Refused(
            f"The ledger has moved, but reconciler.yaml still says `ledger: {config.ledger}`.",
            f"Set `ledger: {ledger.moved_to}`. If the move was cut short, run `reconciler ledger move` again.",
        )
    if isinstance(ledger, Ledger):
        return ledger
    if survey.visitor:
        raise Refused(
            f"This project's jobs belong to {survey.user}, who has no ledger that {survey.visitor} can read.",
            f"To look, ask for access to {survey.layout.root}. To run jobs of your own, use --project NAME.",
        )
    if request.overrides.new_ledger:
        return Ledger()
    pattern = survey.layout.token_pattern()
    if survey.has_records or any(pattern.search(row.workdir) for row in survey.rows):
        raise Refused(
            f"The ledger is missing, though this project has run jobs here ({survey.layout.root}).",
            "`reconciler ledger recover` rebuilds it from the jobs' records. If `root` or `ledger` was changed, change "
            "it back, or use `reconciler ledger move`. --new-ledger starts afresh, and runs every job again.",
        )
    if orphans := [name for name in ledger.others if name not in config.clusters]:
        raise Refused(
            f"This cluster has no ledger, but there is one for `{orphans[0]}`, which reconciler.yaml no longer names.",
            f"If it is the same cluster, call it `{orphans[0]}` again. If it is another, pass --new-ledger.",
        )
    return Ledger()


def _not_the_owner(survey: Survey) -> Refused | None:
    if not survey.visitor:
        return None
    return Refused(
        f"This project's jobs belong to {survey.user}, and you are {survey.visitor}, who may only look.",
        "Have the change merged, or take a namespace of your own with --project NAME.",
    )


def _wrong_branch(project: Project) -> Refused | None:
    wanted, checkout = project.config.branch, project.checkout
    if not wanted or (checkout.branch == wanted and checkout.clean):
        return None
    fault = "has uncommitted changes" if checkout.branch == wanted else f"is on {checkout.branch or 'no branch'}"
    return Refused(
        f"Only clean checkouts of the branch {wanted} may apply, and this one {fault}.",
        "Merge the change first, or take a namespace of your own with --project NAME.",
    )


def _rollback(project: Project, plans: Sequence[Plan], request: Request, ahead: Collection[str]) -> Refused | None:
    head = project.checkout.commit
    for applied in applied_commits(project, plans, request):
        if head and applied in ahead:
            return Rollback(head, applied)
        if not head and any(ending.stop == "removed" for ending in _endings(plans)):
            return Refused(
                f"This copy is not in git, so it may be older than {applied[:10]}, and it lacks a job that is alive.",
                "Use a git checkout. --allow-rollback cancels the job anyway.",
            )
    return None


def _unsettled(plans: Sequence[Plan]) -> Refused | None:
    return Unsettled() if any(action.is_destructive for plan in plans for action in plan.actions) else None


def _unreviewed_build(plans: Sequence[Plan]) -> Refused | None:
    """Installing a package can run any code, on the login node."""
    if not any(each.state == "to build" for plan in plans for each in plan.environments):
        return None
    return Refused("Packages would be built, which --config-from does not allow.", "Apply this once it is merged.")


def _endings(plans: Sequence[Plan]) -> list[Ending]:
    return [ending for plan in plans for action in plan.actions for ending in action.endings]


def _mass_cancel(project: Project, plans: Sequence[Plan]) -> Refused | None:
    endings = [ending for ending in _endings(plans) if ending.is_new]
    running = sum(1 for ending in endings if ending.row and phase(ending.row.state) == "running")
    limit = project.config.limits.max_cancel
    if endings and not project.jobs:
        cause = f"No manifest is left, so every live job of the project, {len(endings):,} in all, would be cancelled."
    elif running > limit:
        cause = f"{running:,} of the running jobs would be cancelled or replaced, and limits.max_cancel is {limit}."
    else:
        return None
    return Refused(cause, "If that is what you want, pass --allow-mass-cancel.")


def _mass_rerun(project: Project, plans: Sequence[Plan]) -> Refused | None:
    """A draft that is on record has passed this guard before."""
    limit = project.config.limits.max_rerun
    reruns = [each for plan in plans for each in plan.submissions if each.rerun and not each.draft.token]
    if limit is None or len(reruns) <= limit:
        return None
    first = f"The first is {reruns[0].member[0]}: {reruns[0].reason}."
    return Refused(
        f"{len(reruns):,} finished jobs would run again, and limits.max_rerun is {limit}. {first}",
        "If that is what you want, pass --allow-mass-rerun.",
    )
