"""When a watch passes again, and what it asks of each pass."""

from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import Mock

from reconciler.commands.watch.loop import Watch
from reconciler.errors import Invalid
from reconciler.model.plan import Execution, Report
from reconciler.model.request import Overrides, Request
from tests.support.paper import Paper, project_of

PROJECT = project_of({"train": {"run": "a"}})


def subject_that_looks_again(seconds):
    plan = replace(Paper().plan(PROJECT, []), look_again=seconds)
    report = Report([Execution(plan, {})], {})
    return Mock(read=Mock(return_value=SimpleNamespace(project=PROJECT)), run_pass=Mock(return_value=report))


def test_it_passes_again_when_the_plan_says_so_or_else_at_its_interval():
    assert Watch(subject_that_looks_again(7), Request(), Mock(), interval=9000, settling=0).step() <= 7
    assert Watch(subject_that_looks_again(None), Request(), Mock(), interval=9000, settling=0).step() > 7000


def test_one_pass_uses_up_the_overrides_and_an_invalid_project_is_only_tended():
    subject, lifted = subject_that_looks_again(None), Overrides(allow_rollback=True)
    watch = Watch(subject, Request(overrides=lifted), Mock(), interval=0, settling=0)
    watch.step()
    watch.step()
    subject.read.side_effect = Invalid([])
    watch.step()
    asked = [(call.args[1].mode, call.args[1].overrides) for call in subject.run_pass.call_args_list]
    assert asked == [("reconcile", lifted), ("reconcile", Overrides()), ("tend", Overrides())]
