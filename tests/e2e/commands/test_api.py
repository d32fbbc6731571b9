"""The Python API."""

from pathlib import Path

import pytest

import reconciler

DOCS = Path(__file__).parents[3] / "docs"


def test_the_python_api(project, cli):
    project.job("first", labels={"stage": "1"})
    project.job("second", needs=["first"])
    with reconciler.load(project.folder / "jobs") as loaded:
        assert (loaded.name, loaded.jobs) == (project.name, ("first", "second"))
        assert [each["job"] for each in reconciler.plan(loaded, labels={"stage": "1"})["actions"]] == ["first"]
        assert {job["state"] for job in reconciler.status(loaded)["jobs"]} == {"new"}
        done = reconciler.reconcile(loaded, wait=True, interval=0.5, timeout=120)
        assert [each["result"]["status"] for each in done["actions"]] == ["done", "done"]
        assert reconciler.status(loaded, "second") == cli.json("status", "second")
        assert reconciler.status(loaded, ["second"])["jobs"][0]["state"] == "succeeded"
        with pytest.raises(reconciler.Permanent, match="no job"):
            reconciler.plan(loaded, ["third"])
    project.job("second", tiem="1h")
    with pytest.raises(reconciler.Invalid) as invalid:
        reconciler.load(project.folder)
    assert invalid.value.diagnostics[0].file == "jobs/second.yaml"
    page = (DOCS / "python.md").read_text()
    assert all(getattr(reconciler, name) and f"`{name}" in page for name in reconciler.__all__)
