"""What an edit, a resubmission, a purge and `gc` do to an environment. Real uv builds each."""

import os
import signal

import psutil
import pytest

from tests.support import passes
from tests.support.controller import Controlled
from tests.support.project import HOLD, eventually

longer = pytest.mark.packages


def builder_of(lab):
    """The process id of the newest build, once that has asked for a wheel."""
    eventually(lambda: any(".whl" in path for path in lab.index.requests))
    lab.index.requests.clear()
    return int((lab.builds()[-1] / "alive").read_text().split()[2])


def test_an_edit_cancels_and_reruns_nothing_and_a_resubmission_keeps_its_environment(project, lab):
    lab.job("done")
    lab.job("runs", f'echo "$RECONCILER_RUN_ID" >> "$HERE/ids"\n{HOLD}', retries={"cancelled": 1})
    (coming,) = project.json("plan")["packages"]
    assert (coming["state"], coming["jobs"]) == ("to build", ["done", "runs"])
    assert (lab.builds(), lab.index.requests) == ([], [])

    eventually(lambda: passes.reconcile(project) is not None and lab.saw("done") and (project.here / "ids").exists())
    eventually(lambda: len(project.queue()) == 1)
    project.write("requirements.txt", "tiny==2.0\nextra\n")
    shown = project.run("plan").stdout
    assert "  + extra any\n  ~ tiny 1.0 → 2.0\nOutdated: done and 1 more" in shown
    assert passes.reconcile(project) == {}

    lab.index.requests.clear()
    project.slurm.run("scancel", project.starts("runs")[0])
    project.await_empty_queue()
    project.release()
    assert set(passes.finish(project).values()) == {"succeeded"}
    assert (lab.saw("done"), lab.saw("runs")) == (["1.0"], ["1.0", "1.0"])
    assert (len(lab.builds()), lab.index.requests) == (1, [])
    first, second = (project.here / "ids").read_text().split()
    assert first == second


@longer
def test_racing_passes_build_once_for_100_points_and_hold_up_no_other_job(project, lab):
    lab.index.open.clear()
    project.job("sweep", "python -c 'import tiny'", packages="requirements.txt", matrix={"n": list(range(100))})
    project.job("after", needs=["sweep"])
    project.job("plain")
    racers = [project.start("reconcile") for _ in range(4)]
    said = [racer.communicate(timeout=200) for racer in racers]
    assert {racer.returncode for racer in racers} == {0}, said
    assert any("Building packages of requirements.txt: " in stderr for _, stderr in said)
    project.await_start("plain")
    status = project.status()
    assert (status["sweep.n=7"]["state"], status["sweep.n=7"]["reason"]) == ("waiting", "its packages are being built")

    lab.index.open.set()
    assert {job["state"] for job in project.finish().values()} == {"succeeded"}
    assert len(lab.builds()) == 1
    assert lab.index.requests.count("/simple/tiny/") == 1
    assert {len(project.starts(f"sweep.n={n}")) for n in range(100)} == {1}


@longer
def test_track_files_reruns_and_gc_frees_only_what_nothing_uses(project, lab):
    lab.job("tracked", 'echo "$RECONCILER_RUN_ID" >> "$HERE/ids"', track_files=True)
    lab.job("runs", HOLD)
    eventually(lambda: passes.reconcile(project) is not None and lab.saw("runs") and lab.saw("tracked"))
    (old,) = lab.builds()
    project.write("requirements.txt", "tiny==2.0\n")
    project.finish("tracked")
    assert lab.saw("tracked") == ["1.0", "2.0"]
    assert len(set((project.here / "ids").read_text().split())) == 2

    project.run("gc", "--yes")
    assert len(lab.builds()) == 2
    project.release()
    project.finish()
    assert str(old.parent) in project.run("gc", "--yes").stdout
    assert old not in lab.builds()
    assert len(lab.builds()) == 1

    home = lab.envs.parent
    assert len(list(home.glob("packages/*"))) == 2, "a retry of `runs` would need the old sources"
    (home / "tools/python").mkdir(parents=True)
    (home / "tools/micromamba").touch()
    project.slurm.run("chown", "-R", project.slurm.user, home / "tools", admin=True)
    project.run("gc", "--yes")
    assert (home / "tools/python").exists()
    project.remove("tracked")
    project.remove("runs")
    project.job("plain")
    project.finish()
    project.run("gc", "--yes")
    assert [path.name for name in ("envs", "packages", "tools") for path in (home / name).iterdir()] == ["micromamba"]


@longer
def test_a_build_that_hangs_is_ended_at_its_time_limit(project, lab):
    lab.index.open.clear()
    lab.job("fit", packages={"file": "requirements.txt", "time": "3s"})
    job = project.finish(expect=3)["fit"]
    assert job["state"] == "blocked"
    assert "ended at its limit of 3 s" in job["stderr"]
    assert [each for each in psutil.process_iter(["cwd"]) if str(lab.envs) in (each.info["cwd"] or "")] == []

    lab.index.open.set()
    lab.job("fit", packages={"file": "requirements.txt", "time": "10m"})
    assert project.finish()["fit"]["state"] == "succeeded"


@longer
def test_a_failed_build_blocks_only_its_jobs_and_shows_its_log(project, lab):
    project.write("requirements.txt", "tiny==3.0\n")
    lab.job("fit")
    project.job("after", needs=["fit"])
    project.job("plain")
    ended = project.finish(expect=3)
    assert {name: job["state"] for name, job in ended.items()} == {
        "fit": "blocked",
        "after": "blocked",
        "plain": "succeeded",
    }
    assert "tiny==3.0" in ended["fit"]["stderr"]
    assert "tiny==3.0" in project.run("reconcile").stderr
    assert "tiny==3.0" in project.run("logs", "fit").stdout
    (failed,) = lab.builds()
    assert {path.name for path in failed.iterdir()} == {"failed", "log", "started"}

    lab.index.add("tiny", "3.0")
    project.run("retry", "fit")
    assert {job["state"] for job in project.finish().values()} == {"succeeded"}
    assert lab.saw("fit") == ["3.0"]


@longer
def test_a_killed_build_is_made_again_and_three_block(project, lab):
    lab.index.open.clear()
    lab.job("fit")
    for number, how in enumerate((signal.SIGKILL, signal.SIGTERM, signal.SIGKILL), 1):
        eventually(lambda: passes.reconcile(project) is not None and len(lab.builds()) == number)  # noqa: B023
        os.kill(builder_of(lab), how)
    job = eventually(lambda: (job := passes.status(project)["fit"])["state"] == "blocked" and job)
    assert "killed 3 times" in job["reason"]
    assert "building from requirements.txt" in job["stderr"]
    assert project.starts("fit") == []

    lab.index.open.set()
    project.run("retry", "fit")
    assert project.finish()["fit"]["state"] == "succeeded"
    assert [(build / "ready").exists() for build in lab.builds()] == [False, False, False, True]


@longer
def test_a_purged_environment_is_built_again_even_after_its_file_has_changed(project, lab):
    project.write("requirements.txt", "tiny\n")
    lab.job("fit", HOLD, retries={"cancelled": 1})
    eventually(lambda: passes.reconcile(project) is not None and lab.saw("fit"))
    lab.index.add("tiny", "3.0")
    project.write("requirements.txt", "tiny==1.0\n")
    next(lab.envs.rglob("tiny/core.py")).unlink()
    project.slurm.run("scancel", project.starts("fit")[0])
    project.await_empty_queue()
    project.release()
    assert project.finish()["fit"]["state"] == "succeeded"
    assert lab.saw("fit") == ["2.0", "2.0"]
    assert [build.name for build in lab.builds()] == ["1", "2"]


@longer
def test_a_queued_job_does_not_start_on_a_half_purged_environment(project, lab):
    """Without that link, `python3` would be the system's."""
    lab.job("first", HOLD)
    lab.job("fit", needs=["first"])
    project.job("after", 'test -e "$HERE/saw.fit"', needs=[{"job": "fit", "allow_failed": True}])
    eventually(lambda: passes.reconcile(project) is not None and lab.saw("first"))
    (old,) = lab.builds()
    (old / "env/bin/python3").unlink()
    project.release()
    project.await_empty_queue()
    assert project.starts("fit") == []
    assert "have lost " in project.run("logs", "fit", "--stderr").stdout

    assert {job["state"] for job in project.finish().values()} == {"succeeded"}
    assert lab.saw("fit") == ["1.0"]
    project.run("gc", "--yes")
    assert [build.name for build in lab.builds()] == ["2"]


@longer
def test_a_queued_job_has_its_purged_environment_built_again(project, lab):
    project.job("first", HOLD)
    lab.job("fit", needs=["first"])
    eventually(lambda: passes.reconcile(project) is not None and len(project.queue()) == 2)
    for path in [path for path in lab.envs.rglob("*") if not path.is_dir()]:
        path.unlink()
    assert passes.reconcile(project) == {}
    project.release()
    assert project.finish()["fit"]["state"] == "succeeded"
    assert len(project.starts("fit")) == 1


@longer
def test_a_job_needs_no_uv_where_it_runs(project, lab):
    project.job("first", HOLD)
    lab.job("fit", needs=["first"])
    eventually(lambda: passes.reconcile(project) is not None and len(project.queue()) == 2)
    (project.here / "bin/uv").unlink()
    project.release()
    project.await_empty_queue()
    assert lab.saw("fit") == ["1.0"]


@longer
def test_a_pull_request_builds_nothing(project, lab):
    lab.job("fit")
    trusted = project.commit()
    project.write("requirements.txt", "tiny==2.0\n")
    project.commit()
    assert (
        "a build is coming" in project.run("--config-from", trusted, "plan", "--check", "--format", "markdown").stdout
    )
    assert "~ tiny 1.0 → 2.0" in project.run("plan", "--against", trusted).stdout
    assert "--config-from does not allow" in project.run("--config-from", trusted, "reconcile", expect=1).stderr
    assert (lab.builds(), lab.index.requests) == ([], [])


@pytest.mark.slow
def test_under_the_controller_a_job_of_its_own_builds(project, lab):
    controller = Controlled(project)
    lab.job("train")
    lab.index.open.clear()
    controller.merge()
    controller.install()
    try:
        eventually(lambda: lab.index.requests)
        controller.await_pass()  # The job whose pass began the build has ended.
        lab.index.open.set()
        assert eventually(lambda: lab.saw("train")) == ["1.0"] and len(lab.builds()) == 1
    finally:
        project.run("controller", "remove")
