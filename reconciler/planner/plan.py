"""Plans one cluster's share of a pass: walks its members in dependency order, then what is no longer declared."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from reconciler.model.job import Job
from reconciler.model.ledger import Attempt, Member
from reconciler.model.plan import Plan, State, Status, Step
from reconciler.model.project import Project
from reconciler.model.request import Request
from reconciler.observation.evidence import Findings
from reconciler.planner import editions, orders, warnings
from reconciler.planner.dependencies import Dependencies
from reconciler.planner.drafts import Drafts, options_of
from reconciler.planner.gates import Gates
from reconciler.planner.history import History, sort_out
from reconciler.planner.lifecycle import SUBMITS, Case, Ruling, keeps, rule
from reconciler.planner.needs import Needs, Outlook, Prospect, Upstream, tasks_of
from reconciler.planner.renames import former_name
from reconciler.planner.status import prospect_of, status_of
from reconciler.planner.steps import Steps, Subject
from reconciler.planner.upkeep import placement, refresh
from reconciler.slurm.states import phase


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
        self.anywhere = {job.manifest: job for job in project.jobs} | {job.name: job for job in project.jobs}
        elsewhere = placement(findings.ledger, project, cluster, context.away)
        self.ledger = replace(refresh(findings.ledger, self.jobs), elsewhere=elsewhere)
        self.histories = {member: sort_out(each, findings.rows) for member, each in self.ledger.attempts.items()}
        self.current: dict[Member, Attempt] = {}
        self.needs = Needs(self.jobs)
        self.gates = Gates(project.config.limits, context.secrets, context.away, self.histories.values())
        self.drafts = Drafts(findings.survey, project.checkout, self.ledger)
        self.steps = Steps(findings, self.drafts, Dependencies(self.current), tidy=self.request.order == "reconcile")
        self.unproven: set[str] = set()
        self.noted: list[Attempt] = []

    def run(self) -> Plan:
        declared = {(job.name, task): job for job in self.jobs.values() for task in tasks_of(job)}
        gone = {member: history for member, history in self.histories.items() if member not in declared}
        decisions = [self.undeclared(*each) for each in gone.items() if each[1].live or each[1].successor]
        decisions += [self.declared(member, job) for member, job in declared.items()]
        steps = [step for _, step in decisions if step]
        return Plan(
            cluster=self.cluster,
            survey=self.findings.survey,
            ledger=replace(self.ledger.put([*self.noted, *self.steps.closed]), specs=self.drafts.specs),
            statuses=[status for status, _ in decisions if status],
            steps=steps,
            current=self.current,
            live={member: history.live for member, history in self.histories.items() if history.live},
            unproven=frozenset(self.unproven),
            warnings=[
                *warnings.doubles(steps, self.findings, [e.current for e in gone.values() if e.current]),
                *warnings.inherited_state(steps, self.histories),
            ],
        )

    def declared(self, member: Member, job: Job) -> tuple[Status | None, Step | None]:
        history, upstream = self.histories.get(member) or History(), self.needs.upstream(job, member[1])
        subject = self.subject(member, editions.in_force(job, history), history, upstream)
        acts = self.request.selection.holds_job(job) and self.request.reaches(member) and not job.handling.frozen
        ruling = self.ruling(subject.case, history) if acts else orders.untouched(rule(subject.case))
        if ruling.move in SUBMITS and history.done(subject.case.version) and not job.handling.service:
            subject = self.subject(member, editions.another(job, history), history, upstream)
        case, version = subject.case, subject.case.version
        hold = self.gates.admit(case, ruling, upstream) if ruling.move in SUBMITS else None
        status = status_of(subject, ruling, self.findings.rows, hold, acts)
        step: Step | None = None
        prospect: Prospect
        if ruling.move in SUBMITS and not hold:
            step = self.steps.submit(subject, ruling)
            attempt, prospect = step.draft or history.successor, "coming"
        else:
            if ruling.move == "cancel":
                step = self.steps.cancel(subject, ruling, on_request=self.request.order == "cancel")
            elif acts or (self.request.order.startswith("retry") and not job.handling.frozen):
                step = self.steps.tend(subject, ruling)  # Dependents follow a retry, selected or not.
            attempt, prospect = status.attempt, prospect_of(status, ruling, hold)
        if attempt:
            self.current[member] = attempt
        self.needs.note(member, Outlook(attempt.version if attempt and not hold else version, prospect))
        return status, step

    def subject(self, member: Member, job: Job, history: History, upstream: Upstream) -> Subject:
        version = upstream.version(job)
        history = history.facing(version)
        current, done = history.current, history.done(version)
        if not done and not (current and current.version == version):
            self.unproven.update(filter(None, [job.name, former_name(job), current and current.home]))
            if job.handling.on_change == "keep" and current and not keeps(job, current):
                done = history.done_at(job.work.revision)
        row = self.findings.rows.get(current.ticket) if current else None
        alive = row if row and phase(row.state) != "ended" else None
        case = Case(job, version, options_of(job), current, alive, done, self.findings.survey.now)
        return Subject(member, case, history, upstream)

    def ruling(self, case: Case, history: History) -> Ruling:
        pending = history.current.ordered if history.current else ""
        ruling, pending = orders.obey(self.request, case, rule(case), pending)
        self.noted += history.notes(pending, ruling.settled_by)
        return ruling

    def undeclared(self, member: Member, history: History) -> tuple[Status | None, Step | None]:
        """If its manifest is still there, with fewer members or on another cluster, that says how to handle it."""
        attempt = history.current or history.successor or history.attempts[-1]
        job = self.anywhere.get(attempt.job) or self.anywhere.get(attempt.manifest)
        if job is None:
            # Only an order by name reaches a protected job whose file is gone.
            reason, protected = "its manifest was removed", attempt.protect and self.request.order != "cancel"
        else:
            gone = f"its manifest no longer has this {'point' if job.name != attempt.job else 'index'}"
            reason = gone if job.cluster == self.cluster else f"moved to {job.cluster}"
            protected = attempt.protect or job.handling.protect or job.handling.frozen

        status = step = None
        if history.live:
            shown, row = history.live[-1]
            state: State = "queued" if phase(row.state) == "queued" else "running"
            status = Status(member, None, state, reason + ", but it is protected" * protected, shown, row)
        labels = job.handling.labels if job else {}
        selected = self.request.selection.holds(attempt.job, attempt.manifest, self.cluster, labels)
        if selected and self.request.reaches(member) and self.request.order in ("reconcile", "cancel"):
            step = self.steps.remove(member, history, reason, protected)
        return status, step
