"""A point of a matrix behaves as a job of its own, and an array as a whole, however they travelled."""

from itertools import pairwise

from tests.support import passes
from tests.support.project import HOLD, eventually

POINTS = {"matrix": {"p": ["a", "b", "c"]}}


def arrays_of(project, name):
    return {job["slurm_id"].partition("_")[0] for each, job in passes.status(project).items() if each.startswith(name)}


def test_a_points_own_id_means_that_point_alone(project):
    each_started = 'until [ $(ls "$HERE" | grep -c "^up.$NAME") = 3 ]; do sleep 0.2; done'
    begin = f'touch "$HERE/up.$NAME.$MATRIX_P"; {each_started}'
    acts = {
        "cancel": 'scancel "$SLURM_JOB_ID"',
        "requeue": '[ "$SLURM_RESTART_COUNT" ] || scontrol requeue "$SLURM_JOB_ID"',
        "update": 'scontrol update JobId=$SLURM_JOB_ID Comment=mine; squeue -h -j $SLURM_JOB_ID -o %k > "$HERE/seen"',
    }
    for name, act in acts.items():
        run = f'{begin}; if [ "$MATRIX_P" = c ]; then {act}; fi; {HOLD}'
        project.job(name, run, env={"NAME": name}, **POINTS)
    script = f'#!/bin/bash\nPATH=/usr/bin\n{begin}\n[ "$MATRIX_P" != c ] || scancel "$SLURM_JOB_ID"\n{HOLD}\n'
    project.write("own-path.sbatch", script)
    project.job("script", None, script="own-path.sbatch", env={"NAME": "script"}, **POINTS)
    passes.reconcile(project)
    project.await_start("requeue.p=c", times=2)
    eventually(lambda: len(project.queue()) == 10 and (project.here / "seen").exists())
    project.release()

    states = passes.finish(project)
    assert {name for name, state in states.items() if state != "succeeded"} == {"cancel.p=c", "script.p=c"}
    assert [len(project.starts(f"requeue.p={point}")) for point in "abc"] == [1, 1, 2]
    assert (project.here / "seen").read_text() == "mine\n"
    assert [len(arrays_of(project, name)) for name in acts] == [1, 1, 1], "they no longer travel as arrays"


def test_a_point_sees_no_array(project):
    logs = project.here / "logs"
    run = 'echo "$MATRIX_P $SLURM_JOB_ID ${!SLURM_ARRAY_@}"'
    project.job("sweep", run, sbatch={"output": f"{logs}/%A_%a.out", "mail-type": "FAIL"}, **POINTS)
    project.job("tasks", '[ -z "${!SLURM_ARRAY_*}" ]', srun=True, **POINTS)
    project.job("own-srun", "if srun --export=ALL printenv SLURM_ARRAY_TASK_COUNT; then exit 1; fi", **POINTS)
    assert set(passes.finish(project).values()) == {"succeeded"}
    [array] = arrays_of(project, "sweep")
    said = {path.name: path.read_text().split() for path in logs.iterdir()}
    assert said == {f"{slurm_id}_4294967294.out": [point, slurm_id] for point, slurm_id in said.values()}
    assert len(said) == 3
    assert project.run("logs", "sweep.p=b").stdout.startswith("b ")
    assert "ARRAY_TASKS" in project.slurm.run("scontrol", "show", "job", array).stdout


def test_singleton_points_run_one_at_a_time(project):
    run = 'echo begin >> "$HERE/turns"; sleep 1; echo end >> "$HERE/turns"'
    project.job("db", run, sbatch={"dependency": "singleton", "job-name": project.name}, **POINTS)
    passes.finish(project)
    assert (project.here / "turns").read_text().split() == ["begin", "end"] * 3


def test_a_retried_index_keeps_to_the_throttle(project):
    run = f"""
        [ "$SLURM_ARRAY_TASK_ID/$RECONCILER_ATTEMPT" != 0/1 ]
        echo begin >> "$HERE/turns"; {HOLD}; echo end >> "$HERE/turns"
    """
    project.job("shards", run, array="0-1%1", retries={"failed": 1})
    passes.reconcile(project)
    project.await_start("shards.1")
    assert passes.reconcile(project) == {"shards": "resubmit"}
    eventually(
        lambda: "Dependency" in project.slurm.run("squeue", "-h", "--name=shards", "-o", "%r").stdout, seconds=20
    )
    project.release()
    assert passes.finish(project) == {"shards": "succeeded"}
    assert all(one != other for one, other in pairwise((project.here / "turns").read_text().split()))


def test_srun_starts_as_many_copies_as_in_a_script(compare):
    shapes = {
        "exclusive": "--exclusive --cpus-per-task=16",
        "nodes": "--nodes=2 --cpus-per-task=2",
        "counted": "--ntasks=3 --cpus-per-task=2",
        "per-node": "--nodes=2 --ntasks-per-node=2 --cpus-per-task=2",
    }
    for name, options in shapes.items():
        header = f"#!/bin/bash\n#SBATCH {options} --mem=100\n"
        compare.add(name, f"{header}echo copy\n", plain=f"{header}srun /bin/echo copy\n", srun=True)
    copies = {name: result.files["slurm-ID.out"].count("copy") for name, result in compare.run().items()}
    assert copies == {"exclusive": 1, "nodes": 2, "counted": 3, "per-node": 4}
