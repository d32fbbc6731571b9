"""Jobs of several tasks, nodes and components."""

REPORT = 'echo "$ROLE $SLURMD_NODENAME $RECONCILER_HEAD_NODE $FROM_SETUP ${SPARE-unset}" >> "$HERE/$RECONCILER_JOB"'


def test_srun_and_components_start_the_work_once_per_task(project):
    keys = {"setup": 'echo once >> "$HERE/setup"; export FROM_SETUP=set', "env": {"ROLE": "all", "SPARE": "x"}}
    step = {"label": True, "gpu-bind": "none"}
    project.job("wide", f"{REPORT}; echo $SLURM_CPUS_PER_TASK", nodes=2, ntasks=4, cpus_per_task=2, srun=step, **keys)
    server = {"run": REPORT, "env": {"ROLE": "server"}, "nodelist": "n2", "ntasks": 2}
    clients = {"run": REPORT, "env": {"ROLE": "client", "SPARE": None}, "nodelist": "n1", "ntasks": 2, "srun": True}
    project.job("parts", None, components=[server, clients], **keys)

    jobs = project.finish()
    wide = [line.split() for line in (project.here / "wide").read_text().splitlines()]
    assert len(wide) == 4
    assert {node for _, node, *_ in wide} == {"n1", "n2"}
    assert {tuple(rest) for _, _, *rest in wide} == {("n1", "set", "x")}
    assert sorted(project.run("logs", "wide").stdout.splitlines()) == [f"{task}: 2" for task in range(4)]
    parts = sorted((project.here / "parts").read_text().splitlines())
    assert parts == ["client n1 n2 set unset"] * 2 + ["server n2 n2 set x"]
    assert (project.here / "setup").read_text() == "once\n" * 2
    assert jobs["parts"]["state"] == "succeeded"


def test_the_first_task_to_fail_ends_the_job_and_gives_its_code(project):
    first = '[ "$SLURM_PROCID" = 1 ] && exit 5'
    project.job("wide", f"{first}; sleep 600", nodes=2, srun=True)
    project.job("saving", f"{first}; trap 'exit 9' USR1 TERM; sleep 600 & wait", nodes=2, srun=True, checkpoint=True)
    project.job("parts", None, components=[{"run": "sleep 600"}, {"run": "sleep 1; exit 5"}])
    assert {(job["state"], job["exit_code"]) for job in project.finish(expect=3).values()} == {("failed", 5)}
    project.await_empty_queue()


def test_a_heterogeneous_job_is_replaced_and_cancelled_whole(project):
    def declare(partition):
        header = f"#SBATCH -p {partition} -n 1"
        body = 'srun --het-group=1 echo >> "$HERE/starts.parts" 1; sleep 600'
        project.write("parts.sbatch", f"#!/bin/bash\n{header}\n#SBATCH hetjob\n{header}\n{body}\n")
        project.job("parts", None, script="parts.sbatch")

    declare("parked")
    project.job("other", partition="parked")
    project.reconcile()
    declare("batch")
    assert project.reconcile() == {"parts": "replace"}
    project.await_start("parts")
    assert sorted(project.queue().values()) == ["PENDING", "RUNNING", "RUNNING"]
    project.remove("parts")
    assert project.reconcile() == {"parts": "cancel"}
    assert list(project.queue("PENDING,RUNNING").values()) == ["PENDING"]
