"""One look at one cluster. The order matters: the ledger, then the queue, then the records.

A job writes its record before it leaves the queue. So one that is missing from the queue, and has no record
afterwards, really left none.
"""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from reconciler.engine.ports import SiteReader
from reconciler.errors import ReconcilerError
from reconciler.model.job import Job
from reconciler.model.layout import Layout
from reconciler.model.ledger import Ledger, Missing
from reconciler.model.observation import Evidence, Survey
from reconciler.model.project import Config, Project
from reconciler.model.publication import Holding
from reconciler.model.request import Request
from reconciler.observation import evidence, memory
from reconciler.observation.evidence import Findings
from reconciler.planner import guards, inputs, publications

LEASE = 4
"""Seconds after another pass's last sign of life for which its unanswered submissions are left to it."""


@dataclass(frozen=True, slots=True)
class Observation:
    stored: Ledger
    findings: Findings
    taken: float
    """By this machine's monotonic clock."""
    inputs: Mapping[str, str]
    """By path, the size and time of each that is there."""
    holdings: Mapping[str, Holding]
    """By target of `publish`."""

    def now(self) -> int:
        """By the cluster's clock."""
        return self.findings.survey.now + int(time.monotonic() - self.taken)

    @property
    def busy(self) -> bool:
        """Whether another pass seems to be submitting. A courtesy that keeps twins rare: safety never rests on it."""
        survey = self.findings.survey
        lately = any(abs(survey.now - sign) < LEASE for sign in (self.stored.written, survey.heartbeat))
        return lately and any(attempt.is_draft and not attempt.setback for attempt in self.findings.ledger)


def observe(site: SiteReader, config: Config, request: Request, jobs: Sequence[Job] = ()) -> Observation:
    """The inputs and targets of `jobs` are looked at along with the queue, and so are no older than the ledger."""
    survey, taken = site.storage.survey(), time.monotonic()
    read = site.ledger.read(survey.layout)
    paths, targets = inputs.paths(jobs, survey.layout), publications.targets(jobs, survey.layout, request)
    stamps = site.files.stamps(paths) if site.files and paths else dict
    holdings = site.publisher.holdings(survey.layout, targets) if site.publisher and targets else dict
    survey = with_queue(site, survey, read if isinstance(read, Ledger) else Ledger())
    if isinstance(read, Missing) and survey.rows and isinstance(site.ledger.read(survey.layout), Ledger):
        return observe(site, config, request, jobs)  # The project's very first pass ran meanwhile.
    stored = guards.starting_ledger(read, survey, config, request)
    return Observation(stored, examine(site, survey, stored), taken, stamps(), holdings())


def by_ledger_alone(site: SiteReader, project: Project) -> Observation | None:
    """How a silent cluster's attempts stand, if its ledger is in git and a pass there has applied this very commit.

    That is enough to tell that a job has left it, since no earlier commit can be applied there any more.
    """
    config, commit = project.config, project.checkout.commit
    if config.ledger != "git" or not (commit and project.checkout.clean):
        return None
    cluster = config.clusters[site.name]
    layout = Layout.of(cluster.root, cluster.work_root, config.project, site.name)
    with suppress(ReconcilerError):
        if isinstance(ledger := site.ledger.read(layout), Ledger) and ledger.commit == commit and not ledger.moved_to:
            findings = Findings(ledger, Survey(ledger.written, ledger.user, layout), {}, {}, ())
            return Observation(ledger, findings, time.monotonic(), {}, {})
    return None


def with_queue(site: SiteReader, survey: Survey, ledger: Ledger) -> Survey:
    peers = {attempt.peer for attempt in ledger if attempt.peer and attempt.is_open}
    if any(attempt.is_draft for attempt in ledger):  # One whose reply was lost may be wherever the others went.
        peers = {attempt.peer for attempt in ledger if attempt.peer}
    return replace(survey, rows=site.scheduler.queue(peers))


def examine(site: SiteReader, survey: Survey, ledger: Ledger) -> Findings:
    unclear, forgotten = evidence.in_doubt(ledger, survey)
    # Before the records, since a point records its start before it looks whether it was dropped.
    stopped = [attempt for attempt in unclear if attempt.pack_size and attempt.stop]
    dropped = site.packs.dropped(survey.layout, stopped) if stopped and site.packs else {}
    tickets = [attempt.ticket for attempt in unclear if not attempt.adopted]
    records = site.storage.records(survey.layout, tickets) if tickets else {}
    if killed := memory.suspects(unclear, records, survey):
        paths = [memory.log_of(attempt, records[attempt.ticket], survey) for attempt in killed]
        for attempt, words in zip(killed, site.storage.tails(paths, size=4096), strict=True):
            records[attempt.ticket] = memory.explained(records[attempt.ticket], words)
    asked = evidence.worth_asking(forgotten, records)
    accounting = site.scheduler.accounting(asked) if asked else ()
    return evidence.settle(ledger, survey, Evidence(records, accounting, dropped))
