"""A real preemption reaches the program of a job that checkpoints, and that job alone."""

import pytest

from tests.support import passes
from tests.support.project import eventually
from tests.support.training import PARTS, await_lookout, await_runs, events, running, train

TERM = {"checkpoint": {"signal": "TERM"}, "env": {"SIGNAL": "TERM"}}


@pytest.fixture
def env(on_site):
    """proctrack/linuxproc sends TERM to every process, so there a program must survive it to hear anything else."""
    return {} if on_site else {"SURVIVES_TERM": "1"}


def before_slurms_commands(project, **scripts):
    """For jobs alone. They must get the login's PATH, which the site withholds by default."""
    passes.wrap(
        project,
        **{name: f'[ ! "$SLURM_JOB_ID" ] || {{ {text}; }}\nexec "$real" "$@"' for name, text in scripts.items()},
    )
    return {"export": "ALL"}


def saves(project, name):
    return [event[:6] for event in events(project, name)]


@pytest.mark.parametrize(
    ("partition", "keys"),
    [
        pytest.param("grace", {"gpus_per_node": 1, "sbatch": {"export": "NONE"}}, marks=pytest.mark.site),
        pytest.param("spot", TERM, marks=pytest.mark.slow),
        pytest.param("grace", TERM, marks=pytest.mark.slow),
        pytest.param("grace", {"run": None, "components": PARTS}, marks=pytest.mark.slow),
        pytest.param("spot", {"array": "3"}, marks=pytest.mark.slow),
        pytest.param("spot", {"srun": True}, marks=pytest.mark.slow),
    ],
)
def test_a_job_resumes_within_its_budget(project, env, partition, keys):
    train(project, "train", partition=partition, retries={"preempted": 1}, **{"env": env} | keys)
    project.reconcile()
    for run in (1, 2):
        await_runs(project, "train", run)
        if partition == "grace" and "components" not in keys:
            await_lookout(project, "train")
        project.slurm.preempt(running(project, "train"))
    project.await_empty_queue()
    assert saves(project, "train") == ["start", "saved1"] * 2
    assert project.reconcile() == {}
    job = project.status()["train"]
    assert (job["state"], job["attempt"]) == ("failed", 1)
    assert "preempted" in job["reason"]


@pytest.mark.site
def test_a_point_is_preempted_alone(project, env):
    train(project, "sweep", matrix={"seed": [1, 2]}, srun=True, partition="grace", env=env)
    project.reconcile()
    await_runs(project, "sweep.seed=1", 1)
    await_runs(project, "sweep.seed=2", 1)
    project.slurm.preempt(running(project, "sweep"))  # The last task, which has the whole array's id.
    await_runs(project, "sweep.seed=2", 2)
    assert saves(project, "sweep.seed=1") == ["start"]
    assert saves(project, "sweep.seed=2") == ["start", "saved1", "start"]


@pytest.mark.site
@pytest.mark.long
def test_the_signal_comes_before_any_answer_and_the_requeue_before_the_kill(project, env):
    sbatch = before_slurms_commands(project, squeue='until grep -q saved "$HERE/train.0"; do sleep 0.1; done')
    train(project, "train", partition="spot", env=env | {"LINGER": "600"}, sbatch=sbatch)
    project.reconcile()
    await_runs(project, "train", 1)
    project.slurm.preempt(running(project, "train"))
    await_runs(project, "train", 2)
    assert saves(project, "train") == ["start", "saved1", "start"]
    assert project.status()["train"]["attempt"] == 1


def test_work_that_ends_by_itself_within_the_grace_time_has_succeeded(project):
    preempted = 'until squeue -h -j "$SLURM_JOB_ID" -O PreemptTime | grep -q :; do sleep 0.2; done; sleep 1'
    project.job("train", preempted, partition="grace", checkpoint=True)
    project.reconcile()
    project.await_start("train")
    await_lookout(project, "train")
    project.slurm.preempt(running(project, "train"))
    assert project.finish()["train"]["attempt"] == len(project.starts("train")) == 1


def test_the_lookout_holds_nothing_and_outlives_other_signals(project):
    whole = "srun --export=ALL --immediate=20 --exact --ntasks=2 --mem=200 --gres=gpu:2 true"
    run = f'until [ -e "$HERE/watched" ]; do sleep 0.2; done; {whole}; python3 -S train.py'
    train(project, "train", run, ntasks=2, nodes=1, mem=200, gres="gpu:2", retries={"timeout": 0})
    project.reconcile()
    project.await_start("train")
    await_lookout(project, "train")
    job = running(project, "train")
    for signal in ("USR2", "HUP", "CONT"):
        project.slurm.run("scancel", f"--signal={signal}", job)
    (project.here / "watched").touch()
    await_runs(project, "train", 1)
    project.slurm.run("scancel", "--signal=TERM", job)  # As when a grace time begins.
    eventually(lambda: saves(project, "train") == ["start", "saved1"])


def test_a_lookout_that_cannot_run_says_so(project):
    sbatch = before_slurms_commands(project, srun="echo 'srun: error: no steps here' >&2; exit 1")
    train(project, "train", sbatch=sbatch)
    project.reconcile()
    await_runs(project, "train", 1)
    said = eventually(lambda: project.run("logs", "--stderr", "train", expect=None).stdout, every=1)
    assert "the step that watches for preemption cannot run" in said
    assert "no steps here" in said


def test_a_program_saves_though_its_shell_dies_before_the_wrapper_hears_the_signal(project):
    """Under proctrack/linuxproc, Slurm signals one process after another. Here the work does so itself."""
    saves = """bash -c 'trap "sleep 1; touch $HERE/saved; exit" TERM; touch "$HERE/up"; sleep 600 & wait' &"""
    signals = '''trap '' TERM; kill -TERM $$; while [ -e /proc/$$ ]; do :; done; sleep 0.1; kill -TERM "$wrapper"'''
    run = f"""
        wrapper=$(cut -d " " -f 4 /proc/$PPID/stat)
        {saves}
        until [ -e "$HERE/up" ]; do sleep 0.1; done
        ({signals}) &
        wait
    """
    project.job("train", run, checkpoint={"signal": "TERM"}, retries={"timeout": 0})
    project.finish(expect=None)
    assert (project.here / "saved").exists()
