"""A script gets the signals that sbatch would give it, as often, and ends in the same state."""

import signal
from pathlib import Path

import pytest

from tests.support.comparison import SIDES, Comparison
from tests.support.project import eventually

PROBE = (Path(__file__).parent / "probe.py").read_text()

# TERM and CONT come with the cancellation that ends each probe.
APART = {signal.SIGKILL, signal.SIGSTOP, signal.SIGCHLD, signal.SIGTERM, signal.SIGCONT}
EVERY = sorted(int(number) for number in signal.valid_signals() - APART if number < 36 or number == 64)

READY = "touch ready; sleep 600 & wait"
ENDINGS = {
    "exit-7": "exit 7",
    "exit-255": "exit 255",
    "killed": "kill -9 $$",
    "aborted": "ulimit -c 0; kill -ABRT $$",
    "kill-zero": "trap exit INT TERM; trap 'kill 0' EXIT; sleep 600 & echo done",
    "kill-group": "trap 'echo heard' TERM; sleep 600 & sleep 1; kill -- -$$; echo $?",
    "kill-zero-hard": "sleep 600 & kill -9 0",
    "leaves-a-child": "sleep 600 & echo done",
    "term-trap": "trap 'echo saved; exit 0' TERM; scancel $SLURM_JOB_ID & while :; do sleep 600 & wait $!; done",
    "cancelled": "scancel $SLURM_JOB_ID; sleep 600",
    "batch-term": "trap 'echo saved; exit 0' TERM; scancel -b -s TERM $SLURM_JOB_ID & sleep 600 & wait $!",
    "batch-term-untrapped": "scancel -b -s TERM $SLURM_JOB_ID; sleep 600",
    "batch-usr1-untrapped": "scancel -b -s USR1 $SLURM_JOB_ID; sleep 600",
    "dispositions": "grep -E 'Sig(Blk|Ign)' /proc/self/status; ls /proc/self/fd",
}


def test_every_signal_reaches_the_same_processes_as_often(tracked, on_site):
    # The site's processor is emulated, so it gets only what depends on the way that processes are tracked.
    sent = [signal.SIGHUP.value, signal.SIGUSR1.value, signal.SIGTSTP.value] if on_site else EVERY
    compare = Comparison(tracked)
    for way in ("batch", "full", "steps", *(() if on_site else ("self", "group"))):
        compare.add(way, PROBE, args=[way, *map(str, sent)])
    for name in ("term-trap", "batch-term", "kill-zero") if on_site else ENDINGS:
        compare.add(name, f"#!/bin/bash\n{ENDINGS[name]}\n")
    results = compare.run()

    def heard(way, process):
        return [int(number) for number in results[way].files[process].split()]

    assert sorted(heard("batch", "script")) == sorted([*sent, signal.SIGCONT, signal.SIGTERM])
    assert set(sent) <= set(heard("full", "child")) & set(heard("steps", "step"))
    assert not set(sent) & {*heard("batch", "child"), *heard("full", "outsider"), *heard("steps", "script")}
    assert results["term-trap"].files["slurm-ID.out"] == "saved\n"
    assert results["batch-term"].ends == results["kill-zero"].ends == {None: ("COMPLETED", 0)}


@pytest.mark.long
def test_a_job_is_stopped_and_killed_whole(tracked):
    def beats():
        return [(compare.folder("deaf", side) / "beats").stat().st_size for side in SIDES]

    def is_still():
        before = beats()
        tracked.slurm.run("sleep", "1")
        return beats() == before

    def goes_on():
        before = beats()
        return eventually(lambda: all(now > then for now, then in zip(beats(), before, strict=True)))

    compare = Comparison(tracked)
    deaf = "trap '' TERM TSTP; (while echo >> beats; do sleep 0.1; done) & wait"
    compare.add("deaf", f"#!/bin/bash\n{deaf}\n")
    compare.submit()
    compare.await_file("deaf", "beats")
    jobs = compare.ids("deaf")
    tracked.slurm.run("scancel", "--full", "--signal=STOP", *jobs).check_returncode()
    eventually(is_still)
    tracked.slurm.run("scancel", "--full", "--signal=CONT", *jobs).check_returncode()
    goes_on()
    tracked.slurm.run("scontrol", "suspend", ",".join(jobs), admin=True).check_returncode()
    eventually(is_still)
    tracked.slurm.run("scontrol", "resume", ",".join(jobs), admin=True).check_returncode()
    goes_on()
    tracked.slurm.run("scancel", "--full", "--signal=KILL", *jobs)
    tracked.await_empty_queue()
    eventually(is_still, seconds=20)


@pytest.mark.site
def test_a_program_that_exits_on_a_signal_has_succeeded(project, on_site):
    tasks = 4 if on_site else 8
    program = "python3 -S -c 'import os, signal, sys, time; signal.signal(10, lambda *_: os._exit(0));"
    program += ' open(sys.argv[1], "w"); time.sleep(600)\' "$HERE/ready.$SLURM_JOB_ID"'
    project.job("full", f"exec {program}", array=f"0-{tasks - 1}")
    project.job("step", program, srun=True, sbatch={"signal": "USR1@90"})
    project.job("pipe", f"{program} | cat", srun=True)
    project.job("deaf", 'touch "$HERE/ready.deaf"; sleep 600', srun=True)
    project.reconcile()
    eventually(lambda: len(list(project.here.glob("ready.*"))) == tasks + 3)
    ids = {name: job["slurm_id"].partition("_")[0] for name, job in project.status().items()}
    project.slurm.run("scancel", "--full", "--signal=USR1", ids["full"])
    project.slurm.run("scancel", "--signal=USR1", ids["step"], ids["deaf"])
    project.slurm.run("scancel", "--batch", "--signal=USR1", ids["pipe"])
    jobs = project.finish(expect=3)
    assert jobs.pop("deaf")["exit_code"] == 128 + signal.SIGUSR1
    assert {job["state"] for job in jobs.values()} == {"succeeded"}
    assert jobs["full"]["counts"] == {"succeeded": tasks}


def test_term_reaches_the_program_of_a_run_and_nothing_starts_after_it(tracked):
    saver = """
        import signal, sys, time
        heard = []
        signal.signal(signal.SIGTERM, lambda *_: heard.append(1))
        log = open(sys.argv[1], "w")
        while not heard:
            time.sleep(0.1)
        time.sleep(1)
        print("saved", len(heard), file=log)
    """
    tracked.write("saver.py", saver)
    save = 'python3 -S saver.py "$HERE/log.$RECONCILER_JOB"'
    for name, keys in {"plain": {}, "tasks": {"srun": True}}.items():
        tracked.job(name, f'{save}\ntouch "$HERE/went-on"', files="saver.py", **keys)
        tracked.write(f"jobs/{name}-warned.yaml", f"run: {save}\nfiles: saver.py\nsrun: {bool(keys)}")
    tracked.job("after", needs=["plain-warned", "tasks-warned"])
    tracked.reconcile()
    eventually(lambda: len(list(tracked.here.glob("log.*"))) == 4)
    ids = {name: job["slurm_id"] for name, job in tracked.status().items()}
    tracked.slurm.run("scancel", ids["plain"], ids["tasks"])
    tracked.slurm.run("scancel", "--batch", "--signal=TERM", ids["plain-warned"], ids["tasks-warned"])
    tracked.await_empty_queue()
    logs = {path.suffix[1:]: path.read_text() for path in tracked.here.glob("log.*")}
    assert logs == dict.fromkeys(ids.keys() - {"after"}, "saved 1\n")
    assert not (tracked.here / "went-on").exists()
    states = {name: job["state"] for name, job in tracked.status().items()}
    assert states == dict.fromkeys(ids, "succeeded") | {"plain": "cancelled", "tasks": "cancelled"}


@pytest.mark.slow
def test_the_time_limit_and_its_warnings(tracked):
    compare = Comparison(tracked)
    header = "#!/bin/bash\n#SBATCH --time=2 --signal={}@70\n"  # Up to 30 s early, and still after the traps.
    traps = "trap 'echo term; exit 0' TERM; trap 'echo usr1; exit 0' USR1"
    compare.add("b-term", f"{header.format('B:TERM')}{traps}; {READY}\n")
    compare.add("b-usr1", f"{header.format('B:USR1')}{traps}; {READY}\n")
    compare.add("steps", f'{header.format("USR1")}srun --export=ALL bash -c "{traps}; {READY}"\n')
    results = compare.run()
    assert {result.ends[None] for result in results.values()} == {("COMPLETED", 0)}
