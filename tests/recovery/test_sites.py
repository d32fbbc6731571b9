"""Sites that wrap, rewrite, limit or hide. Every wrapper here ends in the real command."""

import pytest

from reconciler.errors import Temporary
from tests.support import passes
from tests.support.passes import Pass
from tests.support.project import HOLD, eventually

SBATCH = {
    "banners": 'echo "Node 12. Hours left: 1234"; echo "sbatch: error: busy, retrying" >&2; "$real" "$@"; echo 99%',
    "a bare number": 'echo 2024; "$real" "$@"',
    "a long banner": '"$real" "$@"; yes "Maintenance on day 12" | head -n 200',
    "no id": '"$real" "$@" >/dev/null',
    "a failure afterwards": '"$real" "$@"; exit 1',
    "its own cluster": 'echo "$("$real" "$@");sandbox"',
    "no --parsable": '[[ $1 != --parsable ]] || { echo "unrecognized option $1" >&2; exit 1; }; "$real" "$@"',
}

JOB_SUBMIT = """
function slurm_job_submit(job, partitions, uid)
    if job.name == "greedy" then
        slurm.log_user("Ask the help desk first")
        return slurm.ERROR
    end
    if job.name == "rewritten" then
        job.name, job.comment, job.partition, job.time_limit = "site-42", "billed", "secret", 17
        slurm.log_user("Moved to the short queue")
    end
    return slurm.SUCCESS
end
function slurm_job_modify(job, record, partitions, uid) return slurm.SUCCESS end
"""


def test_wrappers_around_sbatch(project):
    names = [f"job{number}" for number in range(len(SBATCH))]
    cases = "".join(f"*--job-name={name}*) {script} ;;\n" for name, script in zip(names, SBATCH.values(), strict=True))
    passes.wrap(project, sbatch=f'case $* in\n{cases}*) "$real" "$@" ;;\nesac')
    for name in names:
        project.job(name, HOLD)
    project.job("last", needs=names)
    project.run("reconcile")
    assert len(project.queue()) == len(names) + 1
    jobs = passes.status(project)
    assert [jobs[name]["slurm_id"] for name in names] == [project.await_start(name) for name in names]

    assert passes.reconcile(project) == {}
    assert Pass(project.folder).wait().steps == ["survey", "read", "squeue"]
    project.release()
    assert set(passes.finish(project).values()) == {"succeeded"}
    assert {len(project.starts(name)) for name in [*names, "last"]} == {1}


def test_a_job_that_sbatch_sent_to_another_cluster_is_followed_there(project):
    """One Slurm plays both: without `--clusters=far`, its commands see nothing."""
    far = '[[ $* == *--clusters=far* ]] && exec "$real" "${@/--clusters=far/--clusters=sandbox}"'
    passes.wrap(
        project,
        sbatch='echo "$("$real" "$@");far"',
        squeue=f'{far}; "$real" "$@" --name=none',
        scontrol=f'{far}; [[ $1 == show ]] && "$real" "$@"',
        scancel=far,
    )
    project.job("stays", partition="parked", time="1h")
    project.job("goes", partition="parked")
    passes.reconcile(project)
    project.job("stays", partition="parked", time="2h")
    project.remove("goes")
    assert passes.reconcile(project) == {"stays": "update", "goes": "cancel"}
    assert passes.plan(project) == {}
    assert list(project.queue()) == [passes.status(project)["stays"]["slurm_id"]]


def test_a_site_that_allows_no_scontrol_and_no_sacct(project):
    refuse = 'echo "This command is not available to users." >&2; exit 1'
    passes.wrap(project, scontrol=refuse, sacct=refuse)
    project.job("sweep", matrix={"n": [1, 2]}, partition="parked")
    passes.reconcile(project)
    project.job("sweep", matrix={"n": [1, 2]}, partition="batch")
    assert set(passes.reconcile(project).values()) == {"replace"}
    assert set(passes.finish(project).values()) == {"succeeded"}
    assert [len(project.starts(f"sweep.n={n}")) for n in (1, 2)] == [1, 1]


def test_odd_and_broken_replies_of_squeue_change_nothing(project):
    project.job("train", HOLD)
    passes.reconcile(project)
    before = {project.await_start("train"): "RUNNING"}
    for script in (
        '"$real" "$@" | sed s/RUNNING/WARMING_UP/',
        '"$real" "$@" | sed s/RUNNING/RUNNING+/',
        'printf "Welcome \\377 12\\n"; "$real" "$@"; echo "3 jobs"',
    ):
        passes.wrap(project, squeue=script)
        assert (passes.reconcile(project), passes.states(project)) == ({}, {"train": "running"})
    project.job("train", "echo edited")
    for script in ("exit 0", '"$real" "$@" | head -c -20', '"$real" "$@"; exit 1', '"$real"'):
        passes.wrap(project, squeue=script)
        with pytest.raises(Temporary, match="squeue"):
            passes.reconcile(project)
    assert project.queue() == before


def test_a_users_settings_for_slurm_change_nothing(project):
    settings = (
        "SQUEUE_STATES=FAILED SQUEUE_PARTITION=urgent SQUEUE_FORMAT=%j SQUEUE_USERS=root SACCT_FORMAT=jobid "
        "SCANCEL_PARTITION=urgent SCANCEL_INTERACTIVE=true SBATCH_PARTITION=urgent SBATCH_TIMELIMIT=1 SBATCH_WAIT=1 "
        "SBATCH_ARRAY_INX=0-3 SLURM_JOB_ID=1 SLURM_ARRAY_TASK_ID=5 SLURM_TIME_FORMAT=relative SLURM_BITSTR_LEN=2"
    )
    project.configure(cluster={"login_setup": f"export {settings}"})
    project.job("stays", 'test "$SLURM_JOB_PARTITION" = spot', partition="spot")
    project.job("goes", partition="parked")
    passes.reconcile(project)
    assert passes.states(project)["goes"] == "queued"
    project.remove("goes")
    assert passes.reconcile(project) == {"goes": "cancel"}
    assert passes.finish(project) == {"stays": "succeeded"}
    assert (len(project.starts("stays")), len(project.queue("all"))) == (1, 2)


def test_a_plugin_that_rejects_or_rewrites_into_a_hidden_partition(new_project, new_sandbox):
    settings = {"JobSubmitPlugins": "lua", "PartitionName=secret": "Nodes=ALL Hidden=YES State=DOWN"}
    slurm = new_sandbox(settings=settings, files={"job_submit.lua": JOB_SUBMIT})
    project = new_project(slurm, transport="ssh")
    project.job("greedy")
    project.job("rewritten", time="2h", sbatch={"comment": "mine"})
    shown = project.run("reconcile", expect=1).stdout
    assert "Ask the help desk first" in shown
    assert "Moved to the short queue" in shown
    assert slurm.run("squeue", "-h").stdout == ""
    assert slurm.run("squeue", "-ah", "-o", "%j %k %P %l").stdout == "site-42 billed secret 17:00\n"
    assert passes.states(project) == {"greedy": "rejected", "rewritten": "queued"}

    project.remove("greedy")
    assert passes.reconcile(project) == passes.reconcile(project) == {}
    slurm.run("scontrol", "update", "PartitionName=secret", "State=UP", admin=True).check_returncode()
    assert passes.finish(project) == {"rewritten": "succeeded"}
    assert (len(project.starts("rewritten")), project.starts("greedy")) == (1, [])


def fill_a_limit_of_four(project):
    """Nine members go in as room appears, each on its first attempt, though none has a retry to spend."""
    for name in "abc":
        project.job(name, HOLD)
    project.job("tasks", HOLD, array="0-4")
    project.job("z-last", needs=["tasks"])
    project.run("reconcile")
    assert len(project.queue()) == 4
    assert passes.states(project)["z-last"] == "waiting"
    passes.reconcile(project)
    assert len(project.queue()) == 4

    project.release("a")
    project.release("b")
    eventually(lambda: len(project.queue()) == 2)
    passes.reconcile(project)
    assert len(project.queue()) == 4
    project.release()
    assert set(passes.finish(project).values()) == {"succeeded"}
    assert {job["attempt"] for job in passes.status(project).values()} == {1}
    assert {len(project.starts(name)) for name in [*"abc", "z-last", *(f"tasks.{n}" for n in range(5))]} == {1}


@pytest.mark.long
def test_real_submit_limits(new_project, new_sandbox):
    slurm = new_sandbox(accounting=True, settings={"AccountingStorageEnforce": "limits,qos"})

    def limit(*words):
        slurm.run("sacctmgr", "-i", "modify", *words, admin=True).check_returncode()

    def refusal(*options):
        return slurm.run("sbatch", "--test-only", *options, "--wrap=true").stderr

    # The user's other job counts too.
    slurm.run("sbatch", "--partition=parked", "--wrap=true").check_returncode()
    limit("user", slurm.user, "set", "MaxSubmitJobs=5")
    eventually(lambda: "AssocMaxSubmitJobLimit" in refusal("--array=0-9"))
    fill_a_limit_of_four(new_project(slurm, transport="ssh"))

    # A limit on one job never clears, though its last line is the same.
    limit("qos", "normal", "set", "MaxSubmitJobsPerUser=2", "MaxWall=60", "Flags=DenyOnLimit")
    eventually(lambda: "QOSMaxWall" in refusal("--time=120"))
    project = new_project(slurm, transport="ssh")
    for name, time in {"a-long": "2h", "fits": "1h", "over": "1h"}.items():
        project.job(name, partition="parked", time=time)
    passes.reconcile(project)
    assert passes.states(project) == {"a-long": "rejected", "fits": "queued", "over": "waiting"}
    assert "QOSMaxSubmitJobPerUserLimit" in passes.status(project)["over"]["reason"]


def test_max_active(project):
    project.configure(limits={"max_active": 4})
    fill_a_limit_of_four(project)


def test_a_chatty_tcsh_with_one_session_and_a_root_with_spaces(project, slurm):
    (project.here / ".cshrc").write_text("echo 'Welcome! 12 nodes are down'\n")
    node = slurm.add_sshd(
        "MaxSessions 1", f"SetEnv HOME={project.here} SLURM_CONF={slurm.env['SLURM_CONF']}", shell="tcsh"
    )
    project.configure(cluster={"host": node.name, "root": "~/my root's $x", "work_root": "~/the 100% scratch"})
    project.write("in put", "hello\n")
    project.job("first", "cp 'in put' out", files=["in put"], outputs={"out": "out"})
    project.job("second", 'cat "$RECONCILER_INPUT_FIRST_OUT"', needs=["first"])
    try:
        assert {job["state"] for job in project.finish().values()} == {"succeeded"}
        assert project.run("logs", "second").stdout == "hello\n"
    finally:
        slurm.stop(node.name)
    assert (project.here / "my root's $x" / project.name / "main" / "ledger").is_dir()
    assert (len(project.starts("first")), len(project.starts("second"))) == (1, 1)


def test_round_trips_do_not_grow_with_the_jobs(new_project, slurm):
    def steps(count):
        project = new_project(slurm, transport="ssh")
        for number in range(count):
            project.job(f"job{number}", partition="parked")
        first = Pass(project.folder).wait()
        for number in range(1, count):
            project.remove(f"job{number}")
        second = Pass(project.folder).wait()
        assert (len(first.actions), len(second.actions), len(project.queue())) == (count, count - 1, 1)
        return [step for step in first.steps + second.steps if step != "swap"]  # A slow pass renews its hold.

    steps(2)  # A first pass takes a step less while the queue is empty.
    assert steps(2) == steps(25)


def test_the_last_of_evenly_spaced_tasks_is_not_lost(project):
    """`squeue --array` leaves it out while it is queued."""
    project.job("tasks", array="0-12:2", partition="parked")
    project.job("uneven", array="0-10:2,13", partition="parked")
    passes.reconcile(project)
    assert passes.reconcile(project) == {}
    for job in passes.status(project).values():
        assert job["counts"] == {"queued": 7}
