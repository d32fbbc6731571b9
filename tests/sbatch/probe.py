#!/usr/bin/python3 -S
"""probe.py WAY SIGNAL...: a job that has each signal sent in one way, and notes which of its processes got it.

It has a child in its process group, one outside it and, for the way `steps`, a step. The child outside does the
sending, and cancels the job at the end. Signals are blocked and waited for, so that none is lost or fatal.
"""

import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

SIGNALS = signal.valid_signals() - {signal.SIGCHLD}
SCANCEL = {"batch": ["--batch"], "full": ["--full"], "steps": []}


def note(name, is_over):
    """Until `is_over`, and then for long enough that a second copy of the last signal would show."""
    deadline = None
    with open(name, "w", buffering=1) as log:
        while not deadline or time.monotonic() < deadline:
            if got := signal.sigtimedwait(SIGNALS, 0.3):
                print(int(got.si_signo), file=log)
            if not deadline and is_over():
                deadline = time.monotonic() + 1
    numbers = sorted(Path(name).read_text().split(), key=int)  # Two that are pending at once come in any order.
    Path(name).write_text("\n".join(numbers))


def has_heard(name, number):
    return os.path.exists(name) and str(number) in Path(name).read_text().split()


def await_true(condition):
    while not condition():
        time.sleep(0.05)


def send(way, numbers, leader):
    job, hearer = os.environ["SLURM_JOB_ID"], "step" if way == "steps" else "script"
    await_true(lambda: all(map(os.path.exists, ["script", "child", "outsider", hearer])))
    for number in numbers:
        if way in SCANCEL:
            subprocess.run(["scancel", *SCANCEL[way], f"--signal={number}", job], check=True)
        else:
            os.kill({"self": leader, "group": -leader}[way], number)
        await_true(partial(has_heard, hearer, number))
        if way in ("full", "group"):  # A later CONT would discard a TSTP that is still pending.
            await_true(partial(has_heard, "child", number))
    if way == "steps":
        Path("sent").touch()
    else:
        subprocess.run(["scancel", job])


def fork(work):
    if not (pid := os.fork()):
        work()
        os._exit(0)
    return pid


def main(way, *numbers):
    leader = os.getpid()
    step = subprocess.Popen(["srun", "--export=ALL", sys.argv[0], "step"]) if way == "steps" else None
    signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)

    def is_over():
        if has_heard("script", signal.SIGTERM.value):
            Path("sent").touch()
        return os.path.exists("sent")

    if way == "step":
        return note("step", is_over)
    children = fork(lambda: note("child", is_over)), fork(lambda: (os.setpgrp(), note("outsider", is_over)))
    fork(lambda: (os.setpgrp(), send(way, map(int, numbers), leader)))
    note("script", is_over)
    for pid in children:
        os.waitpid(pid, 0)
    return step and step.wait()


main(*sys.argv[1:])
