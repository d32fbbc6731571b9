"""Jobs end in every way and are forgotten between two passes, while accounting is of no help."""

import pytest

from tests.support import passes
from tests.support.project import eventually

AGAIN = '[ "$RECONCILER_ATTEMPT" = 1 ] || exit 0'
SAVES = "srun bash -c 'trap \"exit 0\" TERM; touch $HERE/ready; sleep 600 & wait'"


@pytest.mark.parametrize(
    "accounting",
    ["absent", "lagging", pytest.param("down", marks=pytest.mark.slow), pytest.param("up", marks=pytest.mark.slow)],
)
@pytest.mark.long
def test_every_end_is_known_after_slurm_has_forgotten_it(new_project, new_sandbox, accounting):
    slurm = new_sandbox(accounting=accounting != "absent", settings={"MinJobAge": 2})
    # The victims get a node of their own, as the sandbox suspends a victim's neighbours.
    project = new_project(slurm, transport="ssh", defaults=(defaults := {"nodelist": "n1"}))
    project.job("succeeds", 'until [ -e "$HERE/go" ]; do sleep 0.5; done')
    project.job("fails", 'until [ -e "$HERE/go" ]; do sleep 0.5; done; exit 7')
    project.job("times-out", "trap 'exit 0' TERM; sleep 600 & wait", time="1h")
    project.job("cancelled", "trap 'exit 0' TERM; sleep 600 & wait")
    project.job("preempted", f"{AGAIN}; sleep 600", partition="spot", nodelist="n2")
    project.job("exits-0-in-grace", f"{AGAIN}; {SAVES}", partition="grace", nodelist="n2")
    names = list(passes.reconcile(project))
    ids = {name: project.await_start(name) for name in names}
    eventually((project.here / "ready").exists)

    if accounting == "lagging":
        # The real sacct, with the clock put back: it knows the jobs as they are now, and learns no more.
        eventually(lambda: slurm.run("sacct", "-nX", "--state=RUNNING").stdout.count("RUNNING") == len(names))
        stale = '"$real" "$@" | sed -E "s/\\|(COMPLETED|FAILED|TIMEOUT|PREEMPTED|CANCELLED[^|]*)\\|/|RUNNING|/"'
        project.configure(passes.wrap(project, sacct=stale), defaults)
    if accounting == "down":
        slurm.stop("slurmdbd")
    slurm.preempt(ids["preempted"])
    slurm.preempt(ids["exits-0-in-grace"])
    slurm.run("scontrol", "update", f"JobId={ids['times-out']}", "EndTime=now+3", admin=True).check_returncode()
    slurm.run("scancel", ids["cancelled"])
    project.release()
    eventually(lambda: not project.queue("all"), seconds=180, every=1)

    jobs = passes.status(project)
    expected = {"succeeds": "succeeded", "fails": "failed", "times-out": "failed"}
    # Only accounting can tell a cancellation from any other TERM. Either way the job is not run again.
    expected["cancelled"] = "cancelled" if accounting == "up" else "unknown"
    resumed = ["preempted", "exits-0-in-grace"]
    states = {name: job["state"] for name, job in jobs.items()}
    records = "\n".join(path.read_text() for path in project.root.glob("*/*/attempts/*/record.*"))
    assert states == expected | dict.fromkeys(resumed, "retrying"), records
    assert (jobs["fails"]["exit_code"], jobs["times-out"]["reason"]) == (7, "timed out")
    assert passes.reconcile(project) == dict.fromkeys(resumed, "resubmit")
    assert passes.finish(project) == expected | dict.fromkeys(resumed, "succeeded")
    assert {name: len(project.starts(name)) for name in names} == dict.fromkeys(names, 1) | dict.fromkeys(resumed, 2)

    if accounting in ("lagging", "down"):
        project.configure(defaults=defaults) if accounting == "lagging" else slurm.start("slurmdbd")
        eventually(lambda: passes.states(project)["cancelled"] == "cancelled", seconds=180, every=2)
        assert passes.reconcile(project) == {}
