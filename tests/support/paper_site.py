"""A site whose queue is only data, for driving whole passes through more histories than real Slurm has time for.

Nothing here schedules: the test says which row starts or ends, and what becomes of each submission. What the wrapper
guarantees on real Slurm, its claim and its fences, is taken as given.
"""

import itertools
from dataclasses import dataclass, field

from reconciler.engine.passes import run_pass
from reconciler.engine.ports import Site
from reconciler.model import codec
from reconciler.model.attempt import Attempt, ticket_text
from reconciler.model.ledger import Ledger
from reconciler.model.observation import Record, Restart, Row, Survey
from reconciler.model.project import Project
from reconciler.model.request import Request
from reconciler.model.submission import Receipt
from reconciler.model.verdict import ExitCode
from reconciler.script.fences import fences_of
from reconciler.slurm import dependency, ranges
from tests.support.paper import CAPACITY, LAYOUT
from tests.support.paper_builder import PaperBuilder

VERDICTS = {"COMPLETED": "succeeded", "FAILED": "failed", "PREEMPTED": "preempted", "CANCELLED": "terminated"}
VERDICTS |= {"OUT_OF_MEMORY": "oom", "TIMEOUT": "timeout", "bad_node": "bad_node", "transient": "transient"}
"""By Slurm's state. Those in small letters are `FAILED` to Slurm."""
NODES = "n1", "n2", "n3"
STRANGER = Row("101", None, "RUNNING", "/home/me", "train")


class Killed(BaseException):
    """The pass dies here."""


@dataclass
class Source:
    project: Project

    def read(self, file):
        return b""


@dataclass(eq=False)
class Entry:
    """A row of the queue, and what its job was told."""

    slurm_id: str
    attempt: Attempt
    after: str
    fences: list
    inherits: list
    options: dict
    state: str = "PENDING"
    exit_code: int = 0
    known: bool = True
    restarts: list = field(default_factory=list)

    @property
    def live(self):
        return self.state in ("PENDING", "RUNNING")

    @property
    def ticket(self):
        return ticket_text(self.attempt.ticket)


class PaperSite:
    """It is its own scheduler, storage and ledger. `before_write` is told of each call that changes something."""

    def __init__(self):
        self.now, self.stored, self.archive = 1_000_000, Ledger(), []
        self.entries, self.in_flight, self.cancelled = [], [], []
        self.claims, self.retired = {}, set()
        self.answer, self.before_write = "accepted", lambda: None
        self.builder = PaperBuilder(self)
        self.site = Site("main", self, self, self, builder=self.builder)
        self._ids = map(str, itertools.count(101))

    # What a pass may ask.

    def survey(self):
        return Survey(self.now, "me", LAYOUT)

    def queue(self, peers=()):
        return [STRANGER, *(self._row(entry) for entry in self.jobs() if entry.known)]

    def records(self, layout, tickets):
        claimants = (self.claims.get(ticket_text(ticket)) for ticket in tickets)
        return {each.attempt.ticket: Record(each.slurm_id, tuple(each.restarts)) for each in claimants if each}

    def accounting(self, attempts):
        return []

    def objections(self, jobs):
        return []

    def capacity(self):
        return CAPACITY

    def array_limit(self):
        return 1001

    def read(self, layout):
        return self.stored

    def recall(self, layout, ledger, jobs):
        return codec.decode_archive(self.archive, jobs)

    # What a pass may do.

    def swap(self, layout, ledger, archived=None):
        self.before_write()
        if archived:
            name, part = codec.encode_archive(archived)
            self.archive.append(part)
            ledger = ledger.with_archive(name)
        self.stored = codec.decode(codec.encode(ledger))
        assert self.stored == ledger
        return ledger

    def ship(self, layout, bundles, read):
        self.before_write()

    def forget_marks(self, layout, attempts):
        pass

    def retire(self, layout, tickets):
        self.before_write()
        self.retired.update(map(ticket_text, tickets))

    def submit(self, submissions, layout, rate, progress):
        return [self._submit(submission.options) for submission in submissions]

    def update(self, updates):
        for update in updates:
            self.before_write()
            for entry in self._named(update.target):
                entry.after = update.options.get("dependency", entry.after)
                entry.options = {**entry.options, **update.options}
        return [""] * len(updates)

    def cancel(self, targets, only_if_queued):
        for target in targets:
            self.before_write()
            for entry in self._named(target):
                if entry.state == "PENDING" or (entry.live and not only_if_queued):
                    self.cancelled.append((entry, entry.state))
                    self.end(entry, "CANCELLED")

    # What befalls a job.

    def jobs(self):
        """The entries that Slurm has a row for."""
        return self.entries

    def ready(self):
        return [entry for entry in self.entries if entry.state == "PENDING" and not self._unmet(entry)]

    def places(self, entry):
        """Only n3 has GPUs."""
        nodes = ["n3"] if "gpus" in entry.options else NODES
        return [node for node in nodes if node not in entry.options.get("exclude", "").split(",")]

    def start(self, entry):
        """Says whether its work began."""
        if self.claims.setdefault(entry.ticket, entry) is not entry or entry.ticket in self.retired:
            entry.state, entry.exit_code = "FAILED", ExitCode.NOT_MINE
            return False
        self.retired.update(entry.fences)
        if any(other.state == "RUNNING" and other.ticket in entry.fences for other in self.entries):
            return False
        entry.state = "RUNNING"
        entry.restarts.append(Restart(self.now, self.places(entry)[0]))
        earlier = ((self.claims.get(text.partition(":")[0]), text.partition(":")[2]) for text in entry.inherits)
        if any(each and each.state == "COMPLETED" and each.slurm_id != doubted for each, doubted in earlier):
            self.end(entry, "COMPLETED")
        elif entry.attempt.packages and not self.builder.is_whole(entry.attempt.packages):
            self.end(entry, "transient")
        return entry.state == "RUNNING"

    def end(self, entry, state):
        if entry.state == "RUNNING":
            verdict = VERDICTS.get(state, "requeued")
            entry.restarts[-1] = entry.restarts[-1]._replace(ended=self.now, verdict=verdict, asked_slurm=True)
        entry.state = "FAILED" if state.islower() else state

    # For a test that has nothing to choose.

    def reconcile(self, project, request=None):
        self.now += 1000
        report = run_pass(Source(project), {"main": self.site}, request or Request(), {}, lambda *_: None)
        assert not report.failures
        return report.executions[0].plan

    def run_all(self):
        while ready := self.ready():
            self.now += 10
            if self.start(ready[0]):
                self.end(ready[0], "COMPLETED")

    def _submit(self, options):
        self.before_write()
        if self.answer in ("refused", "limit"):
            return Receipt(self.answer)
        token, slots = options["chdir"][-16:], ranges.expand(options["array"]) if "array" in options else [None]
        attempts = [attempt for attempt in self.stored if attempt.token == token and attempt.slurm_slot in slots]
        assert len({attempt.carrier for attempt in attempts}) == len(slots), "it was submitted off the record"
        assert all(self.builder.is_whole(a.packages) for a in attempts if a.packages), "its packages were not ready"
        slurm_id, after = next(self._ids), options.get("dependency", "")
        entries = [Entry(slurm_id, a, after, *fences_of(a, self.stored.attempts[a.member]), options) for a in attempts]
        if self.answer == "late":
            self.in_flight.append(entries)
        else:
            self.entries += entries
        return Receipt("accepted", slurm_id) if self.answer == "accepted" else Receipt("unknown")

    def _named(self, target):
        slots = target.slots or [None]
        return [each for each in self.jobs() if each.slurm_id == target.slurm_id and each.attempt.slurm_slot in slots]

    def _row(self, entry):
        unmet = self._unmet(entry) if entry.state == "PENDING" else {}
        return Row(
            entry.slurm_id,
            entry.attempt.slurm_slot,
            entry.state,
            LAYOUT.attempt_folder(entry.attempt.token),
            reason="DependencyNeverSatisfied" if "failed" in unmet.values() else "",
            exit_code=entry.exit_code,
            nodes="n1" if entry.state != "PENDING" and (entry.restarts or entry.exit_code) else "",
            restarts=len(entry.restarts),
            dependency=",".join(f"{dependency.write([term])}({how})" for term, how in unmet.items()),
        )

    def _unmet(self, entry):
        unmet = {}
        for kind, *jobs in (part.split(":") for part in entry.after.split(",")):
            for term in dependency.read(",".join(f"{kind}:{job}" for job in jobs)):
                slot = entry.attempt.slurm_slot if kind == "aftercorr" else term.slot
                others = [
                    o for o in self.jobs() if o.slurm_id == term.slurm_id and slot in (None, o.attempt.slurm_slot)
                ]
                if any(other.live for other in others):
                    unmet[term] = "unfulfilled"
                elif kind != "afterany" and any(other.state != "COMPLETED" for other in others):
                    unmet[term] = "failed"
        return unmet
