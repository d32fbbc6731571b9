"""Only a save that was seen is claimed, and a person chooses what mended code starts from."""

from pathlib import Path

import pytest

from tests.support.project import HOLD, eventually
from tests.support.training import running

CUT_SHORT = 'scancel --batch --signal=USR1 "$SLURM_JOB_ID"; sleep 600 & wait'
"""What Slurm does ahead of the time limit."""
STARTS = '"$(wc -l <"$HERE/starts.$RECONCILER_JOB")"'
NO_REQUEUE = {"sbatch": {"no-requeue": True}}


def cut_short(save, times=600):
    return f"[ {STARTS} -le {times} ] || exit 0; trap '{save}; exit' USR1; {CUT_SHORT}"


def saves(project, name):
    return [bool(run["saved"]) for each in project.json("history", name)["attempts"] for run in each["runs"]]


def test_a_resumption_is_claimed_only_if_a_write_was_seen(project):
    once = {"checkpoint": True, "retries": {"timeout": 0}}
    project.job("work", cut_short("date >model"), **once)
    project.job("state", cut_short('date >"$RECONCILER_STATE/model"'), **once)
    cache = "mkdir -p a/__pycache__; date >a/__pycache__/b"
    project.write(
        "idle.sbatch", f"#!/bin/bash\n#SBATCH -o idle.log\n{cache}\ntrap 'echo bye; exit' USR1; {CUT_SHORT}\n"
    )
    project.job("idle", None, script="idle.sbatch", **once)
    project.job("elsewhere", cut_short("date >model"), **once | {"checkpoint": {"path": "checkpoints"}})
    warned = {name: bool(job["warning"]) for name, job in project.finish(expect=3).items()}
    assert warned == {"work": False, "state": False, "idle": True, "elsewhere": True}
    assert "no save was seen" in project.run("status", "idle").stdout
    assert "no save was seen" in project.run("logs", "idle").stdout


@pytest.mark.slow
def test_the_log_and_the_status_of_a_job_that_requeued_itself(project):
    again = f'[ ! "${{SLURM_RESTART_COUNT-}}" ] || {{ {HOLD}; exit; }}; '
    project.job("saves", again + cut_short("date >model"), checkpoint=True)
    project.job("idle", again + cut_short(":"), checkpoint=True)
    project.job("killed", again + "date >model; sleep 600", checkpoint=True)
    project.reconcile()
    first = project.await_start("killed")
    eventually(Path(project.status()["killed"]["workdir"], "model").exists)
    project.slurm.run("scontrol", "requeue", running(project, "killed")).check_returncode()
    for name in ("saves", "idle", "killed"):
        project.await_start(name, 2)
    assert project.starts("killed") == [first] * 2
    assert [name for name, job in project.status().items() if job["warning"]] == ["idle"]
    assert "to resume from the checkpoint" in project.run("logs", "--stderr", "saves").stdout
    assert "resum" not in project.run("logs", "--stderr", "idle").stdout
    project.release()
    project.finish()
    assert [saves(project, name) for name in ("saves", "idle", "killed")] == [
        [True, False],
        [False, False],
        [True, False],
    ]


@pytest.mark.slow
def test_three_restarts_that_save_nothing_stop_the_job(project):
    checked = {"checkpoint": {"path": "$RECONCILER_STATE/model"}}
    third = f'[ {STARTS} != 3 ] || date >"$RECONCILER_STATE/model"'
    project.job("itself", cut_short("date >other"), **checked)
    project.job("passes", cut_short(":"), **checked, **NO_REQUEUE)
    project.job("sometimes", cut_short(third, times=5), **checked)
    project.job("unchecked", cut_short(":", times=5), checkpoint=True)
    project.job("crashes", "false", retries={"failed": "unlimited"}, **checked)
    jobs = project.finish(expect=3)
    starts = {name: len(project.starts(name)) for name in jobs}
    assert starts == {"itself": 4, "passes": 4, "crashes": 4, "sometimes": 6, "unchecked": 6}
    stopped = [name for name, job in jobs.items() if job["state"] == "failed" and "saved nothing" in job["reason"]]
    assert sorted(stopped) == ["crashes", "itself", "passes"]
    project.run("retry", "passes")
    project.await_start("passes", 5)


@pytest.mark.site_only
def test_a_file_that_another_node_overwrites_is_a_save(project):
    save = '[ "$SLURM_PROCID" = 0 ] || echo two | dd of=model conv=notrunc status=none'
    wait = f"""trap '{save}; exit' USR1; touch "$HERE/up.$SLURM_PROCID"; sleep 600 & wait"""
    keys = {"nodes": 2, "srun": True, "retries": {"timeout": 0}, "files": ["model"]}
    project.write("model", "one\n")
    project.job("far", wait, checkpoint={"path": "model"}, **keys)
    project.reconcile()
    eventually(lambda: len(list(project.here.glob("up.*"))) == 2)
    project.slurm.run("scancel", "--batch", "--signal=USR1", running(project, "far")).check_returncode()
    assert project.finish(expect=3)["far"]["warning"] is None


@pytest.mark.slow
@pytest.mark.site
def test_resume_carries_the_work_folder_over_and_fresh_starts_from_nothing(project):
    note = 'echo work >>model; echo state >>"$RECONCILER_STATE/model"'
    see = 'echo $(cat model "$RECONCILER_STATE/model" code) $(ls) >"$HERE/saw"'

    def saw(*flags, expect=3):
        project.run("retry", "train", *flags)
        project.finish(expect=expect)
        return (project.here / "saw").read_text().strip()

    project.write("code", "old\n")
    project.write("dropped", "old\n")
    project.job("train", f"{note}; false", files=["code", "dropped"], checkpoint=True)
    old = project.finish(expect=3)["train"]["workdir"]

    project.write("code", "new\n")
    project.job("train", f'{note}; {see}; [ -e "$HERE/go" ]', files=["code"], checkpoint=True)
    assert saw("--resume") == "work work state state new code model"
    assert project.slurm.run("cat", f"{old}/model").stdout == "work\n"
    assert saw() == "work work work state state state new code model"
    assert saw("--fresh") == "work state new code model"
    project.run("gc", "--yes")
    project.release()
    assert saw(expect=0) == "work work state state new code model"
    assert "exclude each other" in project.run("retry", "train", "--resume", "--fresh", expect=1).stderr
