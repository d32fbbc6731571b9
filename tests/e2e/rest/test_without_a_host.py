"""A token and no shell: the job's script carries all that it needs, and Slurm is the only witness."""

import os

import pytest

from tests.support.project import HOLD, eventually

NO_HOST = {"host": None, "ssh_config": None}


@pytest.fixture
def project(new_project, slurm):
    return new_project(slurm, transport="rest", cluster=NO_HOST)


@pytest.mark.long
def test_a_pipeline_runs_with_only_root_existing(project):
    project.configure(cluster=NO_HOST | {"login_setup": "export SITE=ready"})
    project.env["CI_SECRET"] = "of the runner"
    project.write("tools/square", "#!/bin/sh\necho $(($1 * $1))\n")
    (project.folder / "tools/square").chmod(0o755)
    project.job(
        "each",
        "tools/square $SLURM_ARRAY_TASK_ID > n.$SLURM_ARRAY_TASK_ID",
        array="1-4",
        files=["tools/"],
        outputs={"n": "n.%a"},
    )
    project.job(
        "sum", 'xargs cat < "$RECONCILER_INPUT_EACH_N"; echo "$SITE $USER" >&2; env > "$HERE/env"', needs=["each"]
    )
    project.write("old.sbatch", "#!/bin/bash\n#SBATCH -J old -o logs/%x-%5j.txt\necho out; echo err >&2\n")
    project.job("old", run=None, script="old.sbatch")
    project.job("pair", run=None, components=[{"run": 'touch "$HERE/left"'}, {"run": 'touch "$HERE/right"'}])
    project.job("broken", "exit 7")
    project.job("idle", outputs={"model": "model.pt"})
    project.run("plan", "--check")
    assert not list(project.root.iterdir())

    jobs = project.finish(expect=3)
    assert {name for name, job in jobs.items() if job["state"] != "succeeded"} == {"broken", "idle"}
    assert jobs["broken"]["exit_code"] == 7
    assert "output is missing" in jobs["idle"]["reason"]
    assert [path.read_text() for path in project.root.rglob("logs/sum/*.out")] == ["1\n4\n9\n16\n"]
    assert [path.read_text() for path in project.root.rglob("logs/sum/*.err")] == [f"ready {project.slurm.user}\n"]
    assert [path.read_text() for path in project.root.rglob(f"old-{jobs['old']['slurm_id']:0>5}.txt")] == ["out\nerr\n"]
    assert {"left", "right"} <= set(os.listdir(project.here))
    environment = (project.here / "env").read_text()
    assert "of the runner" not in environment
    assert project.env["SLURM_JWT"] not in environment
    assert project.reconcile() == {}
    assert project.git("branch", "--all") == ""
    assert "REST" in project.run("doctor", expect=None).stdout.upper()
    for command in (("gc",), ("logs", "sum"), ("fetch", "each")):
        assert "`host`" in project.run(*command, expect=1).stderr


def test_what_cannot_be_sent_is_refused_by_name_before_anything_is_done(project):
    project.write("data.bin", "x" * (3 << 20))
    project.job("big", files=["data.bin"])
    project.job("secretive", secrets=["API_KEY"])
    project.job("odd", sbatch={"propagate": "STACK"})
    project.job("plain")
    project.job("data", inputs={"x": "/data/x"}, outputs={"y": "y"}, publish={"y": "/data/y"})
    project.job("small", array="0-3", pack=2)
    said = project.run("reconcile", expect=1).stderr
    assert all(words in said for words in ("data: `inputs`", "data: `publish`", "small: `pack`")), said
    assert all(words in said for words in ("big: `files`", "secretive: `secrets`", "odd: --propagate")), said
    assert project.queue() == {}


def test_the_largest_files_that_are_allowed_arrive(project):
    content = os.urandom((2 << 20) - 1000)
    (project.folder / "data.bin").write_bytes(content)
    project.job("big", 'cp data.bin "$HERE"', files=["data.bin"])
    project.finish()
    assert (project.here / "data.bin").read_bytes() == content


def test_root_must_be_written_in_full(project):
    project.configure(cluster=NO_HOST | {"root": None})
    project.job("train")
    assert "`root` of cluster main is ~/.reconciler" in project.run("plan", expect=1).stderr


@pytest.mark.long
def test_jobs_that_the_controller_forgot_are_found_in_accounting(new_project, new_sandbox):
    slurm = new_sandbox(ssh=False, accounting=True, rest=True)
    project = new_project(slurm, transport="rest", cluster=NO_HOST)
    project.job("good", array="0-1")
    project.job("bad", "exit 7")
    project.job("lost", HOLD, partition="spot")
    project.reconcile()
    slurm.preempt(project.await_start("lost"))
    ended = ["COMPLETED", "COMPLETED", "FAILED", "PREEMPTED"]

    def accounted():
        return sorted(slurm.run("sacct", "-nXo", "state").stdout.split())

    eventually(lambda: accounted() == ended)
    slurm.start("slurmctld", lose_state=True)
    states = {name: job["state"] for name, job in project.status().items()}
    assert states == {"good": "succeeded", "bad": "failed", "lost": "retrying"}
    assert project.plan() == {"lost": "resubmit"}


def test_one_manifest_is_the_same_job_over_rest_and_ssh(new_project, slurm):
    """To `scontrol show job`, and to the tasks that srun starts."""
    seen = []
    for settings in ({"transport": "ssh"}, {"transport": "rest", "cluster": NO_HOST}):
        project = new_project(slurm, **settings)
        work = """
            exec > "$HERE/seen"
            scontrol show job $SLURM_JOB_ID | tr ' ' '\\n' |
                grep -E '^(JobName|Num|CPUs/|Min|Tres|Req|TimeLimit|Requeue|Nice|Comment|Partition|Ntasks|Mail)'
            srun bash -c 'echo $SLURM_PROCID $SLURM_LOCALID $SLURM_NTASKS $SLURM_CPUS_PER_TASK $SLURM_GPUS_ON_NODE' |
                sort
            env | grep -E '^SLURM_(N|CPUS_PER|GPUS|MEM|JOB_NAME|TASKS_PER|TRES)' | grep -v NODELIST | sort
        """
        resources = {"nodes": 2, "ntasks_per_node": 2, "cpus_per_task": 3, "gpus_per_node": "h100:1", "mem": "1.5G"}
        project.job(
            "train", work, **resources, time="90m", nice=3, checkpoint={"before": "2m"}, sbatch={"comment": "a"}
        )
        project.finish()
        seen.append((project.here / "seen").read_text().splitlines())
    assert "NumTasks=4" in seen[0]
    assert seen[1] == seen[0]


def test_a_checkpoint_signal_arrives_once_and_the_job_resumes(project):
    work = """
        [ -e saved ] && exit
        trap 'echo heard >> "$HERE/signals"; touch saved; exit' USR1
        while :; do sleep 0.2; done
    """
    project.job("train", work, time="2m", checkpoint={"before": "116s"})
    assert project.finish()["train"]["state"] == "succeeded"
    assert len(project.starts("train")) == 2
    assert (project.here / "signals").read_text() == "heard\n"


def test_a_submit_limit_is_waited_out_and_a_limit_on_size_is_a_refusal(new_project, new_sandbox):
    slurm = new_sandbox(ssh=False, accounting=True, rest=True, settings={"AccountingStorageEnforce": "limits,qos"})
    limits = ("MaxSubmitJobsPerUser=3", "MaxWall=60", "Flags=DenyOnLimit")
    assert slurm.run("sacctmgr", "-i", "modify", "qos", "normal", "set", *limits, admin=True).returncode == 0
    eventually(lambda: slurm.run("sbatch", "--test-only", "--time=90", "--wrap=true").returncode)
    project = new_project(slurm, transport="rest", cluster=NO_HOST)
    project.job("sweep", time="2h")
    assert "rejected by Slurm" in project.run("reconcile", expect=1).stdout
    project.job("sweep", time="10m", array="0-4")
    assert project.finish()["sweep"]["state"] == "succeeded"
    assert [len(project.starts(f"sweep.{index}")) for index in range(5)] == [1] * 5


def test_one_task_of_a_queued_array_follows_the_retry_of_the_task_that_it_needs(project):
    flaky = '[ "$SLURM_ARRAY_TASK_ID.$RECONCILER_ATTEMPT" != 13.1 ]'
    project.job("first", flaky, array="0-14", retries={"failed": 1})
    project.job("second", array="0-14", needs=[{"job": "first", "each": True}], partition="parked")
    project.reconcile()
    eventually(lambda: len(project.queue("FAILED")) == 1 and len(project.queue()) == 15)
    # Where the API cannot update one task, that pass exits 1, and the next replaces the task.
    eventually(lambda: project.reconcile(expect=None) == {} and len(project.starts("first.13")) == 2, seconds=30)
    reasons = project.slurm.run("squeue", "-hr", "--name=second", "-o", "%E").stdout
    assert "failed" not in reasons
    assert len(project.queue("PENDING")) == 15


@pytest.mark.slow
def test_a_job_that_steps_aside_spends_no_retry(project):
    lenient = {"needs": [{"job": "train", "allow_failed": True}], "retries": {"preempted": 0}}
    project.job("train", '[ "$RECONCILER_ATTEMPT" != 1 ]', retries={"failed": 1})
    project.job("best", **lenient)
    project.job("alike", "exit 192", **lenient)
    project.reconcile()
    project.await_empty_queue()
    assert not project.starts("best")
    states = {name: job["state"] for name, job in project.finish(expect=3).items()}
    assert states == {"train": "succeeded", "best": "succeeded", "alike": "failed"}
    assert (len(project.starts("best")), len(project.starts("alike"))) == (1, 1)


@pytest.mark.slow
def test_jobs_heal_by_their_exit_codes_alone(project):
    codes = {"exit_codes": {3: "ok", 42: "oom", 75: "retry"}}
    project.job("hungry", "((SLURM_MEM_PER_NODE > 100)) || exit 42", mem=100, grow={"mem": 200}, **codes)
    project.job("flaky", "((RECONCILER_ATTEMPT > 1)) || exit 75; exit 3", **codes)
    project.job("sweep", array="0-3", node_check='[ "$SLURMD_NODENAME" != n1 ]')
    jobs = project.finish()
    assert [job["attempt"] for job in jobs.values()] == [2, 2, 2]
    assert [node["name"] for node in project.json("nodes")["nodes"]] == ["n1"]
    assert "`usage` needs a login" in project.run("usage", expect=1).stderr
