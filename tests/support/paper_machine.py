"""What the state machines share, which drive whole passes over a paper site through random histories.

SEED picks other histories, EXAMPLES says how many, and SHRINK makes a failing one as short as it can be.
"""

import itertools
import os
from contextlib import suppress

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from reconciler.engine.passes import preview, run_pass
from reconciler.model.request import Request
from tests.support.paper_site import Killed


@seed(int(os.environ.get("SEED", 1)))
class PaperMachine(RuleBasedStateMachine):
    def __init__(self, paper):
        super().__init__()
        self.paper = paper

    def source(self):
        """The project as it stands."""
        raise NotImplementedError

    @precondition(lambda self: self.paper.in_flight)
    @rule()
    def a_lost_submission_turns_up(self):
        self.paper.entries += self.paper.in_flight.pop(0)

    @invariant()
    def no_member_runs_twice_at_once(self):
        running = [entry.attempt.member for entry in self.running()]
        assert len(running) == len(set(running))

    def make_pass(self, request, answer="accepted", dies_at=None, meanwhile=lambda: None):
        """Each submission gets `answer`. `meanwhile` comes before the second write, and death before `dies_at`."""
        paper, writes = self.paper, itertools.count()

        def before_write():
            if (number := next(writes)) == 1:
                meanwhile()
            if number == dies_at:
                raise Killed

        paper.answer, paper.before_write, paper.cancelled = answer, before_write, []
        with suppress(Killed):
            assert not run_pass(self.source(), {"main": paper.site}, request, {}, lambda *_: None).failures

    def plan(self, request=None):
        return preview(self.source(), {"main": self.paper.site}, request or Request(), {}).plans[0]

    def running(self):
        return [entry for entry in self.paper.entries if entry.state == "RUNNING"]

    def completed(self):
        return [entry for entry in self.paper.entries if entry.state == "COMPLETED"]

    def end_one(self, pick, state):
        """Gives the entry, if any was running."""
        if running := self.running():
            self.paper.end(entry := running[pick % len(running)], state)
            return entry
        return None

    @classmethod
    def case(cls, examples, steps):
        cls.TestCase.settings = settings(
            max_examples=int(os.environ.get("EXAMPLES", examples)),
            stateful_step_count=steps,
            deadline=None,
            database=None,
            phases=[Phase.generate, *([Phase.shrink] if "SHRINK" in os.environ else [])],  # Shrinking takes minutes.
            suppress_health_check=list(HealthCheck),
        )
        return cls.TestCase
