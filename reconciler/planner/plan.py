"""Plans one cluster's share of a pass: walks its members in dependency order, then what is no longer declared."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from reconciler.model.job import Job
from reconciler.model.ledger import Attempt, Member, Stop
from reconciler.model.observation import Row
from reconciler.model.plan import ENDED_BADLY, Ending, Plan, Request, Standing, Step, Verb
from reconciler.model.project import Project
from reconciler.planner import orders
from reconciler.planner.dependencies import Dependencies
from reconciler.planner.drafts import Drafts, differences, options_of, same_submission
from reconciler.planner.evidence import Findings
from reconciler.planner.gates import Gates, Hold
from reconciler.planner.history import History, sort_out
from reconciler.planner.lifecycle import Case, Move, Ruling, interrupts, rule
from reconciler.planner.needs import Needs, Outlook, Prospect, Upstream, tasks_of
from reconciler.planner.upkeep import namesakes, placement, refresh
from reconciler.slurm.states import never_clears, phase

_SUBMITS: Mapping[Move, Verb] = {"submit": "submit", "resubmit": "resubmit", "replace": "replace", "requeue": "replace"}


@dataclass(frozen=True, slots=True)
class Context:
    """What a plan depends on, apart from the project and the cluster itself."""

    request: Request = field(default_factory=Request)
    secrets: Collection[str] = ()
    """The names of the variables that are set."""
    away: Mapping[str, str] = field(default_factory=dict)
    """Jobs and manifests that may be alive on another cluster, and its name."""


def plan(project: Project, cluster: str, findings: Findings, context: Context) -> Plan:
    return _Planner(project, cluster, findings, context).run()


class _Planner:
    def __init__(self, project: Project, cluster: str, findings: Findings, context: Context) -> None:
        self.cluster, self.findings, self.request = cluster, findings, context.request
        self.jobs = {job.name: job for job in project.jobs if job.cluster == cluster}
        self.moved = {job.name: job for job in project.jobs if job.cluster != cluster}
        self.ledger = replace(
            refresh(findings.ledger, self.jobs), elsewhere=placement(findings.ledger, project, cluster, context.away)
        )
        self.histories = {member: sort_out(each, findings.rows) for member, each in self.ledger.attempts.items()}
        self.needs = Needs(self.jobs)
        self.gates = Gates(project.config.limits, context.secrets, context.away, self.histories.values())
        self.drafts = Drafts(findings.survey, project.checkout, self.ledger.specs)
        self.current: dict[Member, Attempt] = {}
        self.dependencies = Dependencies(self.current)
        self.standings: list[Standing] = []
        self.steps: list[Step] = []
        self.closed: list[Attempt] = []
        self.unproven: set[str] = set()

    def run(self) -> Plan:
        declared = {(job.name, task) for job in self.jobs.values() for task in tasks_of(job)}
        for member, history in self.histories.items():
            if member not in declared and (history.live or history.successor):
                self.undeclared(member, history)
        for job in self.jobs.values():
            selected = self.request.selection.holds_job(job)
            for task in tasks_of(job):
                self.declared(job, task, selected and not job.handling.frozen)
        return Plan(
            cluster=self.cluster,
            survey=self.findings.survey,
            ledger=replace(self.ledger.put(self.closed), specs=self.drafts.specs),
            standings=self.standings,
            steps=self.steps,
            current=self.current,
            live={member: history.live for member, history in self.histories.items() if history.live},
            unproven=frozenset(self.unproven),
            warnings=namesakes(self.steps, self.findings.strangers),
        )

    def declared(self, job: Job, task: int | None, may_act: bool) -> None:
        member = job.name, task
        history = self.histories.get(member) or History()
        upstream = self.needs.upstream(job, task)
        version, current = upstream.version(job), history.current
        row = self.findings.rows.get(current.ticket) if current else None
        alive = row if row and phase(row.state) != "ended" else None
        case = Case(job, version, options_of(job), current, alive, history.done(version), self.findings.survey.now)
        if not case.done and not (current and current.version == version):
            self.unproven.update(filter(None, [job.name, job.handling.renamed_from]))

        ruling = rule(case)
        if not may_act:
            ruling = ruling._replace(move="", settled_by=None if ruling.move else ruling.settled_by)
        elif self.request.order != "reconcile":
            ruling = orders.obey(self.request, case, ruling)
        hold = self.gates.admit(case, ruling, upstream) if ruling.move in _SUBMITS else None
        attempt = ruling.settled_by or current
        step = None
        if may_act or (
            self.request.order.startswith("retry") and not job.handling.frozen
        ):  # Dependents follow a retry.
            step = self.step(member, case, ruling._replace(move="") if hold else ruling, history, upstream, bool(hold))

        standing = Standing(member, job, ruling.state, ruling.reason, attempt, row if attempt is current else None)
        standing = _qualify(standing, case, ruling, history, upstream, hold, may_act)
        self.standings.append(standing)
        if step:
            self.steps.append(step)
        replaced = step is not None and ruling.move in _SUBMITS and not hold
        if final := (step.draft or history.successor) if step and replaced else attempt:
            self.current[member] = final
        outlook = version if hold or not final else final.version
        self.needs.note(member, Outlook(outlook, "coming" if replaced else _prospect(standing, ruling, hold)))

    def step(
        self, member: Member, case: Case, ruling: Ruling, history: History, upstream: Upstream, held: bool
    ) -> Step | None:
        job, current, successor = case.job, history.current, history.successor
        endings = self.leftovers(history, case) if self.request.order == "reconcile" else []
        if ruling.move in _SUBMITS:
            draft = self.drafts.make(case, member[1], ruling, history.attempts)
            if current and case.row and ruling.move in ("replace", "requeue"):
                endings.append(Ending(current, "replaced" if ruling.move == "replace" else "withdrawn", case.row))
            if successor and same_submission(successor, draft):
                draft = successor
            elif successor:
                self.close(successor, "void", endings)
            changes = self.drafts.changes(current, draft)
            if draft.slurm_id:  # An earlier pass got as far as submitting it.
                return Step("cancel", member, job, f"replaced by {draft.slurm_ref}", changes, endings=tuple(endings))
            verb = _SUBMITS[ruling.move]
            return Step(verb, member, job, ruling.why, changes, draft, tuple(endings), awaits=upstream.awaits)

        ordered = ruling.move == "cancel" and self.request.order == "cancel"
        if ordered and not case.row and (successor or ruling.state == "new"):
            # Something must go on record, or the next pass would submit it.
            unsent = successor or self.drafts.make(case, member[1], ruling, history.attempts)
            endings.append(Ending(unsent, "cancelled", None))
        elif successor and not held and (ordered or self.request.order == "reconcile"):
            self.close(successor, "void", endings)
        if ruling.move == "cancel" and current and (case.row or ruling.state == "retrying"):
            endings.append(Ending(current, "cancelled" if ordered else "replaced", case.row))

        if current and case.row and ruling.state == "queued" and ruling.move != "cancel":
            repoint = self.must_repoint(case, current, case.row, upstream)
            if ruling.move == "update" or repoint:
                options = case.options if ruling.move == "update" else None
                changes = differences(current.options, case.options) if ruling.move == "update" else ()
                reason = ruling.why if ruling.move else "the jobs that it waits for have changed"
                return Step(
                    "update",
                    member,
                    job,
                    reason,
                    changes,
                    None,
                    tuple(endings),
                    current,
                    options,
                    repoint,
                    upstream.awaits,
                )
        if endings:
            return Step("cancel", member, job, ruling.why if ruling.move else _why(endings), endings=tuple(endings))
        return None

    def must_repoint(self, case: Case, attempt: Attempt, row: Row, upstream: Upstream) -> bool:
        if upstream.bad or upstream.later or attempt.adopted or not case.job.needs or attempt.version != case.version:
            return False
        return self.dependencies.falls_short(upstream.awaits, row, case.options.get("dependency", ""))

    def leftovers(self, history: History, case: Case | None) -> list[Ending]:
        """Jobs in the queue that no longer speak for their member: twins, and attempts that were given up."""
        twins = self.findings.twins
        endings = [Ending(each, "", twin) for each in history.attempts if twins for twin in twins.get(each.ticket, ())]
        for attempt, row in history.live:
            if row.state == "COMPLETING" or attempt is history.successor or attempt.outcome == "succeeded":
                continue
            if attempt.stop not in ("", "withdrawn"):
                endings.append(Ending(attempt, attempt.stop, row))
            elif case and attempt is not history.current:
                if attempt.outcome or interrupts(case, attempt):
                    endings.append(Ending(attempt, "replaced", row))
                elif phase(row.state) == "queued":
                    endings.append(Ending(attempt, "withdrawn", row))
        return endings

    def close(self, attempt: Attempt, stop: Stop, endings: list[Ending]) -> None:
        """Giving up an attempt that Slurm does not have is no change to the cluster, only to the ledger."""
        if (row := self.findings.rows.get(attempt.ticket)) and phase(row.state) != "ended":
            endings.append(Ending(attempt, stop, row))
        else:
            self.closed.append(attempt._replace(stop=stop))

    def undeclared(self, member: Member, history: History) -> None:
        attempt = history.current or history.successor or history.attempts[-1]
        job = self.jobs.get(attempt.job) or self.moved.get(attempt.job)
        labels = job.handling.labels if job else {}
        selected = self.request.selection.holds(attempt.job, attempt.manifest, self.cluster, labels)
        reason = "its manifest was removed"
        if job:
            reason = "its index was removed" if job.cluster == self.cluster else f"moved to {job.cluster}"
        protected = attempt.protect or bool(job and (job.handling.protect or job.handling.frozen))
        if history.live:
            shown, row = history.live[-1]
            note = f"{reason}, but it is protected" if protected else reason
            self.standings.append(
                Standing(member, None, "queued" if phase(row.state) == "queued" else "running", note, shown, row)
            )
        if not selected or self.request.order not in ("reconcile", "cancel"):
            return
        endings = self.leftovers(history, None)
        if history.successor and history.successor.is_draft:
            self.close(history.successor, "void", endings)
        if not protected or (self.request.order == "cancel" and not job):
            wanted = [(each, row) for each, row in history.live if each.stop in ("", "withdrawn") and not each.outcome]
            endings += [Ending(each, "removed", row) for each, row in wanted if row.state != "COMPLETING"]
        if endings:
            self.steps.append(Step("cancel", member, None, reason, endings=tuple(endings)))


def _qualify(
    standing: Standing, case: Case, ruling: Ruling, history: History, upstream: Upstream, hold: Hold | None, acts: bool
) -> Standing:
    """Adds what the life cycle alone cannot tell: what holds a member back, and whether it is out of date."""
    attempt, successor = standing.attempt, history.successor
    if attempt and (attempt.version != case.version or attempt.files != case.job.files.digest):
        standing = standing._replace(outdated=True)
    if case.row and standing.state in ("queued", "running"):
        if standing.state == "queued" and upstream.bad:
            return standing._replace(state="blocked", reason=f"it needs {upstream.bad}, which ended badly")
        if successor and successor.setback == "refused" and ruling.move:
            return standing._replace(reason=f"Slurm refused its replacement: {successor.detail}")
        stuck = standing.state == "queued" and not upstream.awaits and never_clears(case.row.reason)
        return standing._replace(stuck=stuck)
    if hold:
        return standing._replace(state=hold.state, reason=hold.reason, stuck=hold.stuck)
    if successor and successor.setback and (ruling.move or not acts):
        rejected = successor.setback == "refused"
        return standing._replace(state="rejected" if rejected else "waiting", reason=successor.detail)
    if case.job.handling.frozen and standing.state in ("new", "retrying"):
        return standing._replace(reason="frozen", stuck=True)
    return standing


def _prospect(standing: Standing, ruling: Ruling, hold: Hold | None) -> Prospect:
    if ruling.move == "cancel":
        return "done" if ruling.settled_by else "bad"
    if standing.state == "unknown" or (hold and hold.state == "waiting"):
        return "later"  # Not even `allow_failed` may go ahead of a job that could still be running.
    if standing.state in ENDED_BADLY or hold:
        return "bad"
    if standing.state == "succeeded":
        return "done"
    return "coming" if standing.state in ("queued", "running") else "later"


def _why(endings: list[Ending]) -> str:
    stops = {ending.stop for ending in endings}
    return "a twin: another job has the same attempt" if stops == {""} else "left over from an earlier pass"
