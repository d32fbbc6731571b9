"""What a plan makes of how builds stand."""

import pytest

from reconciler.model import codec
from reconciler.model.ledger import Ledger
from reconciler.model.observation import Evidence, Row, Survey
from reconciler.model.packages import Build
from reconciler.observation.evidence import settle
from reconciler.planner.admission import Surroundings
from reconciler.planner.plan import plan
from reconciler.submission.record import intend
from tests.support.paper import LAYOUT, project_of, request_for

NOW = 1_000_000
FIT = {"run": "x", "packages": "r.txt"}


def planned(build=None, ledger=None, rows=(), order="reconcile", requirements="a==1", fit=FIT, **others):
    """`build` is that of whichever environment is asked about."""
    project = project_of({"fit": fit, **others}, {"r.txt": requirements})
    findings = settle(ledger or Ledger(), Survey(NOW, "me", LAYOUT, rows), Evidence())

    def with_builds(builds):
        return plan(project, "main", findings, request_for(order), Surroundings(builds=builds))

    first = with_builds({})
    return (
        with_builds(
            {each.name: build._replace(settings=build.settings or each.settings) for each in first.environments}
        )
        if build
        else first
    )


def after(first, **fields):
    """The ledger once a plan's submissions are with Slurm, and have come to this."""
    begun = intend(first, "seed", 1001)
    ledger = begun.ledger.put(each.draft._replace(slurm_id="7", **fields) for each in begun.submissions)
    return codec.decode(codec.encode(ledger.only(list(ledger))))


@pytest.mark.parametrize(
    ("build", "environment", "state"),
    [
        (Build("absent"), "to build", "new"),
        (Build("ready", 1), "ready", "new"),
        (Build("building", 1), "building", "waiting"),
        (Build("failed", 1, tries=1, since=NOW - 599), "failed", "blocked"),
        (Build("failed", 1, tries=1, since=NOW - 600), "to build", "new"),
        (Build("failed", 2, tries=2, since=NOW - 600), "failed", "blocked"),
        (Build("failed", 99, tries=99, since=NOW - 86_400), "to build", "new"),
        (Build("failed", 1, tries=1, since=NOW, settings="others"), "to build", "new"),
        (Build("killed", 2, tries=2, since=NOW), "to build", "new"),
        (Build("killed", 3, tries=3, since=NOW), "failed", "blocked"),
    ],
)
def test_only_the_jobs_that_need_a_build_wait_for_it(build, environment, state):
    result = planned(build, plain={"run": "y"}, later={"run": "z", "needs": ["fit"]})
    assert [each.state for each in result.environments] == [environment]
    assert {each.member[0]: each.state for each in result.statuses} == {"fit": state, "later": state, "plain": "new"}
    assert {each.job.name for each in result.submissions} == (
        {"fit", "later", "plain"} if state == "new" else {"plain"}
    )
    assert bool(result.look_again) == (environment in ("to build", "building"))


def test_a_retry_builds_again_at_once_and_a_cancellation_builds_nothing():
    failed = Build("failed", 1, tries=1, since=NOW)
    assert [each.state for each in planned(failed, order="retry").environments] == ["to build"]
    assert planned(order="cancel").environments == []
    assert planned(fit=FIT | {"frozen": True}).environments == []


@pytest.mark.parametrize(
    ("outcome", "keys", "verbs", "keeps_old"),
    [
        ("succeeded", {}, [], None),
        ("succeeded", {"track_files": True}, ["submit"], False),
        ("failed", {}, ["submit"], False),
        ("preempted", {}, ["resubmit"], True),
    ],
)
def test_after_an_edit(outcome, keys, verbs, keeps_old):
    ledger = after(planned(fit=FIT | keys), outcome=outcome, ended=1)
    (old,) = ledger
    result = planned(ledger=ledger, requirements="a==2\nb", fit=FIT | keys)
    assert [each.verb for each in result.actions] == verbs
    assert verbs or result.statuses[0].outdated == "its packages changed"
    assert all((each.draft.packages == old.packages) == keeps_old for each in result.submissions)
    new = next(each for each in result.environments if each.name != old.packages)
    assert new.changes == (("a", "1", "2"), ("b", None, "any"))
    assert new.state == ("to build" if keeps_old is False else "not needed")


def test_a_running_job_is_not_replaced_until_its_new_packages_are_ready():
    fit = FIT | {"track_files": True}
    ledger = after(planned(fit=fit))
    rows = [Row("7", None, "RUNNING", LAYOUT.attempt_folder(each.token)) for each in ledger]
    for build, verbs in (
        (Build("building", 1), []),
        (Build("failed", 1, 1, NOW), []),
        (Build("ready", 1), ["replace"]),
    ):
        assert [each.verb for each in planned(build, ledger, rows, requirements="a==2", fit=fit).actions] == verbs


def test_each_kind_of_node_gets_a_build_in_a_job_and_all_share_one_on_the_login_node():
    fit = FIT | {"matrix": {"p": ["arm", "x86"], "n": [1, 2]}, "partition": "${{ matrix.p }}"}
    assert [len(each.jobs) for each in planned(fit=fit).environments] == [4]
    in_a_job = fit | {"packages": {"file": "r.txt", "build": "job"}}
    assert [len(each.jobs) for each in planned(fit=in_a_job).environments] == [2, 2]


def test_only_a_project_with_packages_needs_the_newer_format():
    assert codec.encode(after(planned())).startswith(b'{"format":2')
    assert codec.encode(after(planned(fit={"run": "x"}))).startswith(b'{"format":1')


def test_jobs_with_different_settings_agree_that_a_build_has_failed():
    result = planned(Build("failed", 1, tries=1, since=NOW), other=FIT | {"env": {"UV_HTTP_TIMEOUT": "9"}})
    assert [each.state for each in result.statuses] == ["blocked", "blocked"]
