"""docs/guides/experiment.md, with a real uv and a package index on this machine."""

import shutil
from contextlib import closing

import pytest
from uv import find_uv_bin

from tests.support.guide import Guide
from tests.support.index import Index

PYPROJECT = '[project]\nname = "fit"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = ["tiny"]\n'

pytestmark = pytest.mark.slow


def test_three_commands_lead_from_a_lock_to_the_best_of_12_runs(new_project, new_sandbox, home):
    slurm = new_sandbox()
    shutil.copy(find_uv_bin(), slurm.home / "uv")
    (slurm.home / ".profile").write_text("export PATH=$HOME:$PATH UV_PYTHON_DOWNLOADS=never\n")
    replacements = {"me@login.example.org": "sandbox", "import json\n": "import json\nimport tiny\n"}
    guide = Guide("experiment.md", new_project(slurm, transport="ssh"), home, replacements)
    (guide.folder / "pyproject.toml").write_text(PYPROJECT)
    with closing(Index().add("tiny", "1.0")) as index:
        guide.run(f"{find_uv_bin()} lock --no-python-downloads --default-index {index.url}")
        guide.follow("Your program", "The manifest", "The three commands")

    assert not guide.unread
    results = guide.project.json("results", "--sort", "loss")["jobs"]
    assert [job["state"] for job in results] == ["succeeded"] * 12
    assert results[0]["name"] == "train.lr=1e-2,width=256"
