"""What `history` and `report` read: the ledger with its archive, and the runs of live jobs. It never writes."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from reconciler.commands.lookup import has_shell
from reconciler.commands.results import results_of
from reconciler.commands.seeing import perhaps_unread, readable, see
from reconciler.commands.slurm_ids import attempts_with, no_such_id, parse_id
from reconciler.engine.clusters import on_each
from reconciler.engine.observe import observe
from reconciler.engine.ports import SiteReader
from reconciler.errors import Permanent, ReconcilerError, Refused, causes
from reconciler.model.attempt import Attempt
from reconciler.model.layout import plain
from reconciler.model.ledger import Ledger, by_member
from reconciler.model.observation import Record
from reconciler.model.request import Request, Selection, matches
from reconciler.observation.evidence import Findings
from reconciler.observation.rows import Rows
from reconciler.planner.selection import check_clusters, no_such_job
from reconciler.views.faults import as_entries
from reconciler.views.history_document import AttemptHistory, HistoryDocument, history_document
from reconciler.views.history_runs import explained, is_vague, runs_of
from reconciler.views.report.document import ReportDocument, report_document
from reconciler.workspace.workspace import Workspace


def history(workspace: Workspace, selection: Selection, slurm_ids: Sequence[str] = ()) -> HistoryDocument:
    """A name may also be a Slurm id. Only labels need the manifests."""
    for text in slurm_ids:
        if not parse_id(text):
            raise Permanent(f"{text} is not a Slurm id.", "Write it as 12, or as 12_3 for a task of an array.")
    project = readable(workspace)
    check_clusters(selection, workspace.config)
    config, sites, rest = workspace.config, workspace.sites, Selection(labels=selection.labels)
    labelled = {job.name for job in project.jobs if rest.holds_job(job)} if selection.labels else None
    ids = {text: found for text in (*selection.names, *slurm_ids) if (found := parse_id(text))}
    known: dict[str, str] = {}
    answered: set[str] = set()

    def read(cluster: str) -> list[AttemptHistory]:
        site = sites[cluster]
        findings = observe(site, config, Request()).findings
        attempts = _everything(site, findings)
        known.update((attempt.job, attempt.manifest) for attempt in attempts)
        if selection.names or ids:
            by_id = {text: attempts_with(each, site, findings.survey.layout, attempts) for text, each in ids.items()}
            answered.update(text for text, found in by_id.items() if found)
            tickets = {attempt.ticket for found in by_id.values() for attempt in found}
            attempts = [a for a in attempts if a.ticket in tickets or _named(selection.names, a.job, a.manifest)]
        return _histories(site, findings, [a for a in attempts if labelled is None or a.job in labelled])

    histories, failures = _on_clusters(selection.clusters or sites, read)
    for text in () if failures else (*selection.names, *slurm_ids):
        if text in answered:
            continue
        if text in slurm_ids:
            raise no_such_id(text)
        _check_name(workspace, text, known)
    everything = (each for some in histories.values() for each in some)
    document = history_document(config.project, everything, causes(failures))
    document["diagnostics"] = as_entries(project.faults)
    return document


def report(workspace: Workspace, selection: Selection) -> ReportDocument:
    seen = see(workspace, Request(Selection(clusters=selection.clusters)))

    def read(cluster: str) -> list[AttemptHistory]:
        site, findings = workspace.sites[cluster], seen.observations[cluster].findings
        return _histories(site, findings, _everything(site, findings))

    histories, failures = _on_clusters([plan.cluster for plan in seen.plans], read)
    failures |= seen.failures
    known = {each.attempt.job: each.attempt.manifest for some in histories.values() for each in some}
    for name in () if failures else selection.names:
        _check_name(workspace, name, known)
    plans = [plan for plan in seen.plans if plan.cluster in histories]
    statuses = {plan.cluster: plan.statuses for plan in plans}
    now = max((plan.survey.now for plan in plans), default=0)
    everything = [each for some in histories.values() for each in some]
    with_files = (plan for plan in plans if has_shell(workspace, plan.cluster))
    results = [result for plan in with_files for result in results_of(workspace, plan, selection)]
    return report_document(workspace.project, statuses, everything, selection, now, causes(failures), results)


def _on_clusters(
    clusters: Collection[str], read: Callable[[str], list[AttemptHistory]]
) -> tuple[dict[str, list[AttemptHistory]], dict[str, ReconcilerError]]:
    histories, failures = on_each(clusters, read)
    for error in failures.values():
        if isinstance(error, Refused) or not histories:
            raise error
    return histories, failures


def _everything(site: SiteReader, findings: Findings) -> list[Attempt]:
    """All but the drafts that were dropped before Slurm had them."""
    ledger = findings.ledger
    past = site.ledger.recall(findings.survey.layout, ledger, None)
    whole = ledger.recall(Ledger(attempts=by_member(_renamed(past, ledger))))
    return [attempt for attempt in whole if attempt.slurm_id or not attempt.is_void]


def _renamed(past: Ledger, ledger: Ledger) -> Iterator[Attempt]:
    """The archive is never rewritten, so it has a job under the name of the time. Its home outlasts a rename."""
    names, heirs = {attempt.job for attempt in ledger}, {plain(each.home): each for each in ledger if each.home}
    for attempt in past:
        heir = None if attempt.job in names else heirs.get(plain(attempt.home))
        yield attempt._replace(job=heir.job, manifest=heir.manifest) if heir else attempt


def _histories(site: SiteReader, findings: Findings, attempts: Sequence[Attempt]) -> list[AttemptHistory]:
    survey = findings.survey
    rows = {each.ticket: row for each in attempts if not each.outcome and (row := findings.rows.get(each.ticket))}
    restarted = [ticket for ticket, row in rows.items() if row.restarts or row.state == "COMPLETING"]
    records = site.storage.records(survey.layout, restarted) if restarted else {}
    runs = [runs_of(each, rows.get(each.ticket), records.get(each.ticket, Record())) for each in attempts]
    vague = [each for each, some in zip(attempts, runs, strict=True) if any(map(is_vague, some))]
    accounting = Rows(site.scheduler.accounting(vague) if vague else (), survey)
    return [
        AttemptHistory(
            site.name,
            each,
            rows.get(each.ticket),
            tuple(explained(some, accounting.of(each))),
            survey.now,
            each.saves or records.get(each.ticket, Record()).saves,
        )
        for each, some in zip(attempts, runs, strict=True)
    ]


def _named(patterns: Sequence[str], name: str, manifest: str) -> bool:
    return any(matches(pattern, name, manifest) for pattern in patterns)


def _check_name(workspace: Workspace, pattern: str, known: Mapping[str, str]) -> None:
    """A name that matches no job, past or declared, is a slip. `known` gives each past job's manifest."""
    if any(matches(pattern, *job) for job in known.items()):
        return
    if parse_id(pattern):
        raise no_such_id(pattern)
    declared = {job.name: job.manifest for job in workspace.project.jobs}
    if not any(matches(pattern, *job) for job in declared.items()):
        names = sorted({*known, *known.values(), *declared, *declared.values()}, key=len)
        raise perhaps_unread(workspace, no_such_job(pattern, names))
