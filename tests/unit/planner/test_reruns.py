"""How reruns are counted, guarded and shown, and that an upgrade causes none."""

from reconciler.model.request import Overrides, Request, Selection
from reconciler.planner.guards import refusals
from reconciler.views.plan_document import plan_document
from reconciler.views.plan_text import plan_text
from tests.support.paper import Paper, project_of


def after_succeeding(*projects):
    paper = Paper()
    for project in projects:
        drafts = (submit.draft for submit in paper.begin(paper.plan(project, [])).submissions)
        paper.amend(draft._replace(slurm_id=next(paper.ids), outcome="succeeded") for draft in drafts)
    return paper


def sweep(run, **config):
    return project_of({"a": {"run": f"{run} $MATRIX_N", "matrix": {"n": [1, 2, 3]}}}, **config)


def test_more_reruns_than_the_limit_are_refused():
    def refused(limit, allowed=False):
        project = sweep("two", limits={"max_rerun": limit})
        plan = after_succeeding(sweep("one")).plan(project, [])
        return bool(refusals(project, [plan], Request(overrides=Overrides(allow_mass_rerun=allowed)), ()))

    assert (refused(2), refused(2, allowed=True), refused(3)) == (True, False, False)


def test_reruns_have_their_own_word_and_share_one_diff():
    document = plan_document(sweep("two"), [after_succeeding(sweep("one")).plan(sweep("two"), [])], Selection())
    text = "\n".join(line.text for line in plan_text(document))
    assert (text.count("! rerun a.n="), text.count("two $MATRIX_N"), document["reruns"]) == (3, 1, 3)
    assert "Plan: 3 to rerun." in text


def test_what_the_first_release_went_back_to_is_outdated_and_not_run_again():
    one, two = (project_of({"a": {"run": run, "outputs": {"x": "/data/x"}}}) for run in ("one", "two"))
    paper = after_succeeding(one, two)
    first, second = paper.ledger
    paper.amend([first._replace(writes="", stands_over=2), second._replace(writes="")])
    plan = paper.plan(one, [])
    assert (plan.actions, plan.statuses[0].outdated) == ([], "attempt 2 has since written to /data/x")
