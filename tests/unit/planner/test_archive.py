"""What the archive has taken still counts, when a manifest goes back or a sheet gains a key."""

import pytest

from reconciler.planner import upkeep
from tests.support.paper import project_of, request_for
from tests.support.paper_site import PaperSite


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr(upkeep, "ARCHIVE_AT", 1)
    return PaperSite()


def finish(site, project):
    """The jobs that it takes to bring the project to rest."""
    before = len(site.entries)
    for _ in range(3):
        site.reconcile(project)
        site.run_all()
    return [entry.attempt.job for entry in site.entries[before:]]


def indexing(ref, path="/data/index"):
    return project_of({"a": {"run": "index $MATRIX_REF", "matrix": {"ref": [ref]}, "outputs": {"x": path}}})


@pytest.mark.parametrize(("path", "reruns"), [("/data/index", ["a.ref=hg19"]), ("/data/other", [])])
def test_an_archived_point_has_overwritten_an_archived_result(site, path, reruns):
    for project in (indexing("hg19"), indexing("hg38", path), project_of({"b": {"run": "b"}})):
        finish(site, project)
    assert {each.job for each in site.stored} == {"b"}
    assert finish(site, indexing("hg19")) == reruns


def test_what_has_overwritten_a_result_in_the_ledger_is_not_archived(site):
    one, two = ({"run": "a", "outputs": {"x": path}} for path in ("/data/x", "/data/y"))
    for manifests in ({"a": one}, {"a": two, "b": one | {"run": "b"}}, {"a": two}):
        finish(site, project_of(manifests))
    assert finish(site, project_of({"a": one})) == ["a"]


def test_a_key_finds_the_archived_versions_of_a_point(site):
    def aligning(run, source):
        return project_of({"a": {"run": run, "matrix": {"from": source}}}, {"s.csv": "sample,note\nS1,fine\n"})

    keyed = {"file": "s.csv", "key": "sample"}
    for run in ("one", "two", "three"):
        assert finish(site, aligning(run, "s.csv")) == ["a.note=fine,sample=S1"]
    assert [each.number for each in site.stored] == [2, 3]
    assert finish(site, aligning("three", keyed)) == finish(site, aligning("one", keyed)) == []


def test_forcing_a_result_that_is_being_made_again_reruns_the_jobs_that_need_it(site):
    def pipeline(run):
        return project_of({"a": {"run": run, "outputs": {"x": "/data/x"}}, "b": {"run": "b", "needs": ["a"]}})

    for run in ("one", "two"):
        finish(site, pipeline(run))
    for _ in range(2):
        site.reconcile(pipeline("one"))
    site.reconcile(pipeline("one"), request_for("retry-force", ["a"]))
    assert finish(site, pipeline("one")) == ["b"]
