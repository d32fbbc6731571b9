"""Installed away from the checkout, the command does its main job, with the files that are not Python."""

import json
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[3]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_runs_a_job(origin, new_project, slurm, tmp_path):
    project, source, target = new_project(slurm, transport="ssh"), tmp_path / "source", tmp_path / "installed"
    for folder in ("reconciler", "schemas"):
        shutil.copytree(CHECKOUT / folder, source / folder)
    for file in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(CHECKOUT / file, source)
    pip = (sys.executable, "-m", "pip")
    offline = ("--no-deps", "--no-build-isolation", "--no-index")
    if origin == "wheel":
        run(*pip, "wheel", *offline, "--wheel-dir", tmp_path, source)
        [wanted] = tmp_path.glob("slurm_reconciler-*.whl")
    else:
        for arguments in (("init",), ("add", "--all"), ("commit", "--message=All")):
            project.git("-C", source, *arguments)
        wanted = f"git+file://{source}"
    run(*pip, "install", *offline, "--no-compile", "--target", target, wanted)
    shutil.rmtree(source)

    # Without `site`, Python reads no .pth file, and so cannot fall back on an editable install of the checkout.
    command = (sys.executable, "-S", target / "bin/reconciler")
    options = {"cwd": project.folder, "env": {"PYTHONPATH": ":".join([str(target), *site.getsitepackages()])}}
    project.job("hello")
    assert "mem" in json.loads(run(*command, "schema", **options))["properties"]
    assert "1 succeeded" in run(*command, "reconcile", "--wait", **options)
    assert len(project.starts("hello")) == 1
    assert '"name":"hello"' in run(*command, "report", "--out", "-", **options)
