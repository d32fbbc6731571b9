"""What a login brings with it: settings for Slurm, a surrounding job, an old bash, another cluster."""

import pytest

from reconciler.errors import Refused
from tests.support import passes

SHOW = 'env | grep -E "^(SLURM|SRUN)_" >"$HERE/env"'


def variables(project):
    return dict(line.split("=", 1) for line in (project.here / "env").read_text().splitlines())


def test_the_logins_settings_for_srun_reach_the_job(project):
    settings = {"SLURM_MPI_TYPE": "pmi2", "SLURM_CPU_FREQ_REQ": "high", "SLURM_CPU_BIND": "none", "SRUN_DEBUG": "3"}
    project.configure(cluster={"login_setup": f"export {' '.join(map('='.join, settings.items()))}"})
    project.job("train", SHOW)
    passes.finish(project)
    assert settings.items() <= variables(project).items()


def test_a_surrounding_job_hands_down_its_settings_and_not_its_size(new_project, slurm):
    surrounding = slurm.run("srun", "--ntasks=1", "--cpus-per-task=3", "--mem=77M", "env").stdout.splitlines()
    inherited = dict(line.split("=", 1) for line in surrounding if line.startswith(("SLURM", "SRUN")))
    assert inherited["SLURM_CPUS_PER_TASK"] == "3"
    project = new_project(slurm, transport="local")
    project.env |= inherited | {"SRUN_CPUS_PER_TASK": "3", "SLURM_MPI_TYPE": "pmi2"}
    project.job("train", SHOW)
    passes.wrap(project, sbatch=f'{SHOW}.sbatch; exec "$real" "$@"')
    project.finish()
    handed_down = {line.partition("=")[0] for line in (project.here / "env.sbatch").read_text().splitlines()}
    assert handed_down == {"SLURM_CONF", "SLURM_MPI_TYPE"}


def test_an_old_bash_is_refused_at_login(new_project, slurm):
    """Debian has none that old, so the profile makes this one claim to be."""
    project = new_project(slurm, transport="local")
    (project.here / ".bash_profile").write_text("BASH_VERSION='4.2.46(2)-release'\n")
    project.env["HOME"] = str(project.here)
    project.job("train")
    assert "bash is 4.2.46(2)-release there, and reconciler needs 4.4" in project.run("reconcile", expect=1).stderr
    assert not list(project.root.iterdir())


def test_a_script_may_name_the_cluster_in_use(project):
    def name(clusters):
        project.write("s.sh", f"#!/bin/sh\n#SBATCH --clusters={clusters} --parsable\necho $SLURM_CLUSTER_NAME\n")

    project.job("first", None, script="s.sh")
    project.job("second", needs=["first"])
    name("far")
    with pytest.raises(Refused, match="export SLURM_CLUSTERS=far"):
        passes.reconcile(project)

    name("far,sandbox")
    needs_it = '[[ $* == *"--clusters=sandbox "* || $* == *second* ]] && exec "$real" "$@"'
    setup = passes.wrap(project, sbatch=needs_it)["login_setup"]
    project.configure(cluster={"login_setup": f"{setup}; export SLURM_CLUSTERS=sandbox"})
    assert passes.finish(project) == {"first": "succeeded", "second": "succeeded"}
    assert project.run("logs", "first").stdout == "sandbox\n"
