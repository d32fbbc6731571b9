"""How reruns are counted, guarded and shown, and that an upgrade causes none."""

from dataclasses import replace

from reconciler.model.attempt import Attempt
from reconciler.model.job import File, FileSet
from reconciler.model.request import Overrides, Request, Selection
from reconciler.planner import edits
from reconciler.planner.guards import refusals
from reconciler.views.plan_document import plan_document
from reconciler.views.plan_text import plan_text
from tests.support.paper import Paper, project_of
from tests.support.paper_site import PaperSite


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


def test_a_namespace_is_warned_of_paths_that_it_shares_with_the_project():
    fixed = {"run": "x", "outputs": {"x": "/results/x"}}
    project = project_of({"a": fixed, "b": {"run": "x", "workdir": "/b"}, "c": {"run": "x", "outputs": {"x": "x"}}})
    assert not Paper().plan(project, []).warnings
    namespace = replace(project, config=replace(project.config, is_namespace=True))
    first, second = Paper().plan(namespace, []).warnings
    assert "/results/x, where a writes" in first and "/b, where b writes" in second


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


def test_of_very_many_shipped_files_the_folder_is_named():
    def shipping(content):
        paths = (f"src/{part}/{number}.py" for part in ("model", "data") for number in range(200))
        files = tuple(File(path, content if path == "src/data/7.py" else "same", 1) for path in paths)
        return sweep("one").jobs[0]._replace(files=FileSet(content, files))

    recorded = edits.listings([shipping("old")])
    assert list(recorded["old"]) == ["src/model/", "src/data/"]
    assert edits.Edits(recorded).files(Attempt("a", None, "", files="old"), shipping("new")) == "src/data/"


def test_only_the_outputs_that_a_submission_needs_are_looked_at():
    def looked_at(needs, **keys):
        makers = {name: {"run": name, "outputs": {"x": "x"}, **keys} for name in ("a", "b")}
        paper = after_succeeding(project_of(makers))
        return [job for job, _ in paper.plan(project_of(makers | {"c": {"run": "c", "needs": needs}}), []).relies_on]

    assert (looked_at([]), looked_at(["a"]), looked_at(["a"], on_missing="ignore")) == ([], ["a"], [])


def test_each_run_of_a_schedule_is_published():
    keys = {"run": "a", "schedule": "* * * * *", "outputs": {"x": "x"}, "publish": {"x": "/results/x"}}
    site, project, published = PaperSite(), project_of({"a": keys}), []
    site.site = replace(site.site, files=object())  # Which nothing looks at.
    for _ in range(3):
        published += [each.ticket for each in site.reconcile(project).publications]
        site.run_all()
    assert published == [f"{entry.ticket}/x" for entry in site.entries[:2]]
