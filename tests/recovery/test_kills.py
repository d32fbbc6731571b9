"""A pass dies, or loses its link, at each of its remote steps. The next one, from an empty runner, does the rest."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from reconciler.errors import OutcomeUnknown
from tests.support import passes
from tests.support.link import LOOPBACK, Proxy
from tests.support.passes import Pass
from tests.support.project import eventually

READS = {"survey", "read", "squeue", "records", "timeout"}
EDIT = {"replaced": "replace", "updated": "update", "removed": "cancel", "parent": "submit", "child": "submit"}


def edited(project, store):
    """Brings a project to where the next pass must submit, replace, update and cancel."""
    project.job("finished")
    project.job("replaced", 'exec flock "$HERE/lock" sleep 600')
    project.job("removed", "exec sleep 600")
    project.job("updated", partition="parked")
    passes.use_store(project, store)
    passes.reconcile(project)
    eventually(lambda: project.starts("finished") and project.starts("removed") and (project.here / "lock").exists())
    eventually(lambda: len(project.queue()) == 3)
    [project.queued_id] = project.queue("PENDING")

    project.job("replaced", 'flock --nonblock "$HERE/lock" true')
    project.remove("removed")
    project.job("updated", partition="batch")
    project.job("parent", 'touch "$HERE/made"')
    project.job("child", 'test -e "$HERE/made"', needs=["parent"])
    project.commit()
    return project


def check_recovery(project):
    passes.reconcile(project)
    assert passes.plan(project) == {}
    assert passes.finish(project) == dict.fromkeys(["finished", "replaced", "updated", "parent", "child"], "succeeded")
    starts = {name: len(project.starts(name)) for name in ("finished", *EDIT)}
    assert starts == dict.fromkeys(starts, 1) | {"replaced": 2}
    assert project.starts("updated") == [project.queued_id]


# To the cluster, the moment after one step is the moment before the next. So half of these can wait for the soak.
@pytest.mark.parametrize(
    ("store", "moment"),
    [
        ("cluster", "after"),
        ("git", "before"),
        pytest.param("cluster", "before", marks=pytest.mark.slow),
        pytest.param("git", "after", marks=pytest.mark.slow),
    ],
)
@pytest.mark.long
def test_sigkill_at_every_remote_step(new_project, slurm, store, moment, impatient):
    project = edited(new_project(slurm, transport="ssh"), store)
    # Until its first write a pass leaves no trace, so one project serves for all the kills up to there.
    first = 0
    while Pass(project.folder, at=("before", first)).wait().steps[-1] in READS:
        assert Pass(project.folder, at=("after", first)).wait().was_killed
        first += 1
    whole = Pass(project.folder).wait()
    assert whole.actions == EDIT
    assert {"swap", "unpack", "submit", "retire", "each"} <= set(whole.steps[first:])
    check_recovery(project)

    def kill_and_recover(step, project):
        killed = Pass(edited(project, store).folder, at=(moment, step)).wait()
        try:
            check_recovery(project)
        except AssertionError as failure:
            failure.add_note(f"killed {moment} the last of {killed.steps}")
            raise
        return killed

    steps = range(first, len(whole.steps))
    with ThreadPoolExecutor(3) as pool:
        kills = list(pool.map(kill_and_recover, steps, [new_project(slurm, transport="ssh") for _ in steps]))
    # A pass that is slow renews its hold on the ledger, so one may have a step or two more than another.
    assert all(each.was_killed for each in kills[:-2])


def test_the_link_is_cut_in_the_middle_of_a_command(project, slurm, impatient):
    names = ["a", "b", "c"]
    for name in names:
        project.job(name, 'test "$(wc -c <data)" = 300000', files=["data"])
    project.write("data", "".join(f"{number * 7919 % 999983:06}" for number in range(50000)))
    stall = 'touch "$HERE/sent"; until [ -e "$HERE/cut" ]; do sleep 0.1; done'
    wrapped = passes.wrap(project, sbatch=f'"$real" "$@"; [[ $* != *--job-name=b* ]] || {{ {stall}; }}')
    with Proxy(slurm.ssh_port) as proxy, ThreadPoolExecutor() as pool:
        project.write("known_hosts", proxy.known_hosts(slurm.known_hosts.read_text()))
        through = {"host": LOOPBACK, "port": proxy.port, "user": slurm.user, "identity_file": str(slurm.ssh_key)}
        project.configure(cluster=wrapped | through | {"known_hosts": str(project.folder / "known_hosts")})

        proxy.cut_after(60_000)
        with pytest.raises(OutcomeUnknown):
            passes.reconcile(project)
        assert not list(project.root.glob("*/*/blobs/*")), "a part of a file is in place"
        assert not project.queue()

        cut = pool.submit(passes.reconcile, project)
        eventually((project.here / "sent").exists)
        proxy.cut()
        assert isinstance(cut.exception(), OutcomeUnknown)
        (project.here / "cut").touch()
    project.configure()
    assert passes.finish(project) == dict.fromkeys(names, "succeeded")
    assert [len(project.starts(name)) for name in names] == [1, 1, 1]
