"""The planner and the ledger, driven through random edits, outcomes, lost replies and crashes.

Nothing here schedules: Hypothesis picks what befalls each row of a queue that is only data. What the wrapper
guarantees on real Slurm, its claim and its fence, is taken as given.
"""

import os
from dataclasses import dataclass, field

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from reconciler.model.ledger import Attempt, ticket_text
from reconciler.model.observation import Record, Restart, Row
from reconciler.model.request import Request
from reconciler.model.submission import Receipt
from reconciler.model.verdict import ExitCode
from reconciler.script.recipe import fences_of
from reconciler.slurm import dependency
from reconciler.submission import batches, record
from tests.support.paper import LAYOUT, Paper, project_of

SHAPES = {"prep": {"files": ["code"]}, "train": {"needs": ["prep"]}, "sweep": {"array": "0-1"}}
VERDICTS = {"COMPLETED": "succeeded", "FAILED": "failed", "PREEMPTED": "preempted", "CANCELLED": "terminated"}
STRANGER = Row("101", None, "RUNNING", "/home/me", "train")
picks = st.integers(0, 50)


@dataclass
class Entry:
    """A row of the queue, and what its job was told."""

    slurm_id: str
    attempt: Attempt
    after: str
    fences: list
    inherits: list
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

    @property
    def work(self):
        """Whatever its edition, `prep` is the same work with the same manifest and the same files."""
        attempt = self.attempt
        return attempt.member, (attempt.fingerprint[-16:], attempt.files) if attempt.job == "prep" else attempt.version


@seed(int(os.environ.get("SEED", 1)))
class Promises(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.paper = Paper()
        self.manifests = {name: {"run": "a", "retries": {"failed": 1}, **shape} for name, shape in SHAPES.items()}
        self.removed, self.files = set(), {"code": "a"}
        self.queue, self.in_flight = [], []
        self.claims, self.retired, self.succeeded = {}, set(), set()

    @rule(
        name=st.sampled_from(list(SHAPES)),
        run=st.sampled_from("ab"),
        on_change=st.sampled_from(["replace", "wait", "keep"]),
    )
    def edit_work(self, name, run, on_change):
        self.manifests[name] |= {"run": run, "on_change": on_change}

    @rule(name=st.sampled_from(list(SHAPES)), key=st.sampled_from(["time", "gpus"]), value=st.sampled_from("12"))
    def edit_resources(self, name, key, value):
        self.manifests[name][key] = value

    @rule(code=st.sampled_from("ab"), tracked=st.booleans())
    def edit_files(self, code, tracked):
        self.files["code"], self.manifests["prep"]["track_files"] = code, tracked

    @rule(name=st.sampled_from(["train", "sweep"]))
    def remove_or_restore(self, name):
        self.removed ^= {name}

    @rule()
    def whole_pass(self):
        self.one_pass("accepted", dies_at=None)
        assert not self.plan().steps, "it did not settle"

    @rule(
        answer=st.sampled_from(["accepted", "lost", "late", "refused", "limit"]),
        dies_at=st.sampled_from([None, "submit", "record", "update", "cancel"]),
        meanwhile=st.none() | picks,
        order=st.sampled_from(["reconcile"] * 4 + ["retry", "cancel"]),
    )
    def one_pass(self, answer, dies_at, meanwhile=None, order="reconcile"):
        self.paper.now += 1000
        planned = self.paper.begin(self.plan(order))
        if meanwhile is not None:
            self.start(meanwhile)
        if dies_at == "submit":
            return
        current = dict(planned.current)
        for wave in batches.waves(planned.steps):
            ready, deferred = batches.batches(wave, planned, current)
            current |= {each.member: record.acknowledge(each, Receipt("unsent"), 1) for each in deferred}
            for batch in ready:
                receipt = self.submit(batch, answer)
                current |= {
                    each.member: record.acknowledge(each, receipt, len(batch.attempts)) for each in batch.attempts
                }
        if dies_at == "record":
            return
        endings = record.due_endings(planned.steps, current)
        self.paper.amend([*(current[step.member] for step in planned.steps if step.draft), *record.stops(endings)])
        if dies_at == "update":
            return
        for update, steps in batches.updates(planned.steps, planned, current):
            for entry in self.entries(update.target):
                entry.after = update.options.get("dependency", entry.after)
            self.paper.amend(
                step.target._replace(options=step.options, updating={}) for step in steps if step.options is not None
            )
        if dies_at != "cancel":
            self.cancel(endings, planned)

    @precondition(lambda self: self.in_flight)
    @rule()
    def a_lost_submission_turns_up(self):
        self.queue += self.in_flight.pop(0)

    @rule(pick=picks)
    def start(self, pick):
        if not (ready := [entry for entry in self.queue if entry.state == "PENDING" and not self.unmet(entry)]):
            return
        entry = ready[pick % len(ready)]
        if self.claims.setdefault(entry.ticket, entry) is not entry or entry.ticket in self.retired:
            entry.state, entry.exit_code = "FAILED", ExitCode.NOT_MINE
            return
        self.retired.update(entry.fences)
        if any(other.state == "RUNNING" and other.ticket in entry.fences for other in self.queue):
            return
        entry.state = "RUNNING"
        entry.restarts.append(Restart(self.paper.now, "n1"))
        if any(self.claims[t].state == "COMPLETED" for t in entry.inherits if t in self.claims):
            self.end(entry, "COMPLETED")
            return
        assert entry.work not in self.succeeded, "finished work ran again"
        if entry.attempt.job == "train":
            assert any(member == ("prep", None) for member, _ in self.succeeded), "it ran ahead of what it needs"

    @rule(pick=picks, state=st.sampled_from([*VERDICTS, "COMPLETED", "PENDING"]))
    def something_ends(self, pick, state):
        if running := [entry for entry in self.queue if entry.state == "RUNNING"]:
            self.end(running[pick % len(running)], state)

    @rule()
    def the_controller_forgets(self):
        for entry in self.queue:
            entry.known = entry.live

    @invariant()
    def no_member_runs_twice_at_once(self):
        running = [entry.attempt.member for entry in self.queue if entry.state == "RUNNING"]
        assert len(running) == len(set(running))

    def teardown(self):
        """Left in peace, every job comes to an end, and only the blocked stay in the queue."""
        while self.in_flight:
            self.a_lost_submission_turns_up()
        for _ in range(8):
            self.whole_pass()
            for _ in range(4):
                self.start(0)
                self.something_ends(0, "COMPLETED")
        self.whole_pass()
        statuses = self.plan().statuses
        assert not [each for each in statuses if each.state in ("new", "running", "retrying", "rejected")]
        assert {entry.attempt.job for entry in self.queue if entry.live} <= {"train"}
        if any(each.member == ("prep", None) and each.state == "succeeded" for each in statuses):
            assert not [entry for entry in self.queue if entry.live]

    def plan(self, order="reconcile"):
        rows = [STRANGER, *(self.row(entry) for entry in self.queue if entry.known)]
        records = {each.attempt.ticket: Record(each.slurm_id, tuple(each.restarts)) for each in self.claims.values()}
        declared = {name: keys for name, keys in self.manifests.items() if name not in self.removed}
        return self.paper.plan(project_of(declared, self.files), rows, records, request=Request(order=order))

    def row(self, entry):
        unmet = self.unmet(entry) if entry.state == "PENDING" else {}
        return Row(
            entry.slurm_id,
            entry.attempt.slot,
            entry.state,
            LAYOUT.attempt_folder(entry.attempt.token),
            exit_code=entry.exit_code,
            nodes="n1" if entry.state != "PENDING" and (entry.restarts or entry.exit_code) else "",
            restarts=len(entry.restarts),
            dependency=",".join(f"{dependency.write([term])}({how})" for term, how in unmet.items()),
        )

    def unmet(self, entry):
        unmet = {}
        for kind, *jobs in (part.split(":") for part in entry.after.split(",")):
            for term in dependency.read(",".join(f"{kind}:{job}" for job in jobs)):
                others = [o for o in self.queue if o.slurm_id == term.slurm_id and term.slot in (None, o.attempt.slot)]
                if any(other.live for other in others):
                    unmet[term] = "unfulfilled"
                elif kind == "afterok" and any(other.state != "COMPLETED" for other in others):
                    unmet[term] = "failed"
        return unmet

    def submit(self, batch, answer):
        if answer in ("refused", "limit"):
            return Receipt(answer)
        slurm_id, after, ledger = next(self.paper.ids), batch.options.get("dependency", ""), self.paper.ledger
        entries = [Entry(slurm_id, a, after, *fences_of(a, ledger.attempts[a.member])) for a in batch.attempts]
        if answer == "late":
            self.in_flight.append(entries)
        else:
            self.queue += entries
        return Receipt("accepted", slurm_id) if answer == "accepted" else Receipt("unknown")

    def cancel(self, endings, planned):
        self.retired.update(
            ticket_text(each.ticket) for each in self.paper.ledger if each.stop not in ("", "withdrawn")
        )
        for ending in endings:
            assert ending.row is not STRANGER
            asked_for = ending.attempt.stop or ending.stop in ("removed", "cancelled")
            if ending.row and ending.row.state == "RUNNING" and not asked_for:
                wanted = planned.current[ending.attempt.member]
                assert (
                    wanted.version != ending.attempt.version or wanted.number > ending.attempt.number or wanted.outcome
                )
        for only_if_queued in (True, False):
            for target in batches.cancellations(endings, only_if_queued):
                for entry in self.entries(target):
                    if entry.state == "PENDING" or (entry.live and not only_if_queued):
                        self.end(entry, "CANCELLED")

    def entries(self, target):
        return [e for e in self.queue if e.slurm_id == target.slurm_id and e.attempt.slot in (target.slots or [None])]

    def end(self, entry, state):
        if entry.state == "RUNNING":
            verdict = VERDICTS.get(state, "requeued")
            entry.restarts[-1] = entry.restarts[-1]._replace(ended=self.paper.now, verdict=verdict, asked_slurm=True)
        if state == "COMPLETED":
            self.succeeded.add(entry.work)
        entry.state = state


TestPromises = Promises.TestCase
TestPromises.settings = settings(
    max_examples=int(os.environ.get("EXAMPLES", 300)),
    stateful_step_count=40,
    deadline=None,
    database=None,
    phases=[Phase.generate, *([Phase.shrink] if "SEED" in os.environ else [])],  # Shrinking takes minutes.
    suppress_health_check=list(HealthCheck),
)
