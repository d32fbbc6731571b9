"""The CI files that `init` writes."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from reconciler.scaffold import texts
from reconciler.scaffold.origin import Origin, origin_of

TOP = Path(__file__).parents[3]
BIN = Path(sys.executable).parent
TEMPLATE = TOP / "reconciler/scaffold/gitlab-ci.yml"


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (None, Origin("slurm-reconciler==1.2")),
        ({"url": "file:///home/me/reconciler", "dir_info": {}}, Origin()),
        ({"url": "https://me:pw@example.org/r.whl", "archive_info": {}}, Origin("https://example.org/r.whl")),
        (
            {"url": "https://token@github.com/lab/tool.git", "vcs_info": {"vcs": "git", "commit_id": "abc"}},
            Origin("git+https://github.com/lab/tool.git@abc", "lab/tool@abc"),
        ),
    ],
)
def test_ci_installs_from_where_this_copy_came(record, expected):
    assert origin_of(record and json.dumps(record), "1.2") == expected


def test_every_ci_file_fits_its_schema(tmp_path):
    files = {"github-actions": [TOP / "action.yml"], "github-workflows": [], "gitlab-ci": [TEMPLATE]}
    for n, origin in enumerate((Origin(), Origin("git+https://example.org/r@1"), Origin(action="lab/tool@v1"))):
        for schema, write in (("github-workflows", texts.github), ("gitlab-ci", texts.gitlab)):
            for plans_only in (False, True):
                files[schema].append(path := tmp_path / f"{schema}{n}{plans_only}.yml")
                path.write_text(write(origin, "a b", "1.0", plans_only))
    files["gitlab-ci"].append(included := tmp_path / "included.yml")
    included.write_text(texts.gitlab(Origin(), ".", "main", included=True))
    for schema, paths in files.items():
        command = [BIN / "check-jsonschema", "--builtin-schema", f"vendor.{schema}", *paths]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    "text", [TEMPLATE.read_text(), texts.gitlab(Origin(), ".", "main", included=True)], ids=["shipped", "written"]
)
def test_a_file_to_include_leaves_the_stages_and_the_kinds_of_pipeline_alone(text):
    included = yaml.safe_load(text)
    assert included.keys().isdisjoint(["stages", "workflow", "default"])
    assert {included[job]["stage"] for job in ("reconciler-plan", "reconciler-reconcile")} == {".post"}


def test_a_whole_pipeline_has_stages_for_which_gitlab_makes_one():
    whole = yaml.safe_load(texts.gitlab(Origin(), ".", "main"))
    assert [whole[job]["stage"] for job in ("reconciler-plan", "reconciler-reconcile")] == ["test", "deploy"]
    assert whole["workflow"]["rules"]


def test_beside_a_controller_ci_only_plans_and_has_no_secret():
    github, gitlab = texts.github(Origin(), ".", "main", True), texts.gitlab(Origin(), ".", "main", True)
    assert yaml.load(github, yaml.BaseLoader)["on"].keys() == {"pull_request", "merge_group"}
    assert "secrets." not in github and "ci reconcile" not in gitlab and "# <" not in github + gitlab


def test_the_schedule_fits_the_free_minutes():
    [schedule] = yaml.load(texts.github(Origin(), ".", "main"), yaml.BaseLoader)["on"]["schedule"]
    assert schedule["cron"].split()[0].isdecimal()
