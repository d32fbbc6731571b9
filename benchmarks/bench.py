"""Measures whole commands over real SSH, each beside its baseline in the same run, and prints a Markdown table.

    python -m benchmarks.bench PEERS_PYTHON [CASE...]

It exits 1 if a figure misses its bound.
"""

import compileall
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import reconciler
from benchmarks.client import status, watch
from benchmarks.figures import Figure, alternating, count, ratio
from benchmarks.healing import healing
from benchmarks.inodes import inodes
from benchmarks.overhead import overhead, packed
from benchmarks.rig import PEERS, Measure, Rig, fresh, median
from benchmarks.transfers import transfers
from reconciler.commands.reconcile import reconcile
from reconciler.model.request import Request
from reconciler.workspace.workspace import Workspace
from tests.support.link import Proxy

REPEATS = 3


def submitting(jobs: int, submit: Callable[[Rig], Measure]) -> Measure:
    with fresh() as rig:
        measure = submit(rig)
        rig.expect_queued(jobs)
        return measure


def shell_loop(jobs: int) -> Measure:
    script = "printf '#!/bin/bash\\necho $1\\n' >job.sh"
    loop = f"for n in $(seq {jobs}); do sbatch -p parked -J job$n -t $n --mem=1G job.sh $n || exit; done"
    return submitting(jobs, lambda rig: rig.ssh(f"{script}; {loop}"))


def unlike(peers: str) -> Iterator[Figure]:
    def ours(rig: Rig) -> Measure:
        rig.unlike_jobs(1000)
        return rig.reconciler("reconcile")

    def flyte(rig: Rig, at_once: int) -> Measure:
        box = rig.sandbox
        login = (at_once, box.user, box.ssh_port, box.ssh_key, box.known_hosts, box.home)
        return rig.measure([peers, PEERS, "flyte", "1000", *map(str, login)])

    def submitit(rig: Rig, executors: str) -> Measure:
        return rig.measure([peers, PEERS, "submitit-unlike", "1000", str(rig.folder / "submitit"), executors])

    work = "submit 1,000 unlike jobs"
    seconds, loop = alternating(lambda: submitting(1000, ours), lambda: shell_loop(1000))
    yield ratio(work, seconds, "a shell loop of `sbatch` over one connection", loop, 0.75)
    if not peers:
        return

    def one_by_one(rig):
        return flyte(rig, 1)

    ours_took, flyte_took = alternating(lambda: submitting(1000, ours), lambda: submitting(1000, one_by_one), REPEATS)
    yield ratio(work, ours_took, "`flyteplugins-slurm`", flyte_took, 0.25)
    for peer, submit in (
        ("`flyteplugins-slurm`, 4 at once", lambda rig: flyte(rig, 4)),
        ("submitit, which sleeps 0.2 s a job by design", lambda rig: submitit(rig, "one")),
        ("submitit with an executor for each job, so no sleep", lambda rig: submitit(rig, "many")),
    ):
        yield ratio(work, seconds, peer, submitting(1000, submit).seconds)


def matrix(peers: str) -> Iterator[Figure]:
    calls: list[str] = []

    def ours(rig: Rig) -> Measure:
        rig.configure(login_setup=rig.counting_setup())
        rig.matrix(10_000)
        measure = rig.reconciler("reconcile")
        calls[:] = rig.calls()
        return measure

    def submitit(rig: Rig) -> Measure:
        return rig.measure([peers, PEERS, "submitit-array", "10000", str(rig.folder / "submitit")])

    work, seconds = "submit a 10,000-point matrix", median([submitting(10_000, ours) for _ in range(REPEATS)])
    yield ratio(work, seconds, "the shell loop", shell_loop(10_000).seconds, 0.035)
    yield count(work, calls.count("sbatch"), "`sbatch` calls", 10)
    if peers:
        seconds, theirs = alternating(lambda: submitting(10_000, ours), lambda: submitting(10_000, submitit))
        yield ratio(work, seconds, "submitit's `map_array`", theirs, 1)


def steady(peers: str) -> Iterator[Figure]:
    with fresh() as rig, Proxy(rig.sandbox.ssh_port) as proxy:
        rig.unlike_jobs(1000)
        rig.reconciler("reconcile")
        rig.reconciler("reconcile")
        plan, squeue = alternating(
            lambda: rig.reconciler("plan", "--detailed-exitcode"), lambda: rig.ssh("squeue --me")
        )
        yield ratio("`plan`, 1,000 queued jobs, no change", plan, "`ssh host squeue --me`", squeue, 3)

        rig.matrix(10_000)
        rig.reconciler("reconcile")
        rig.configure(login_setup=rig.counting_setup(), **through(proxy, rig))
        rig.reconciler("reconcile")
        yield count("a pass over 11,000 queued jobs", len(rig.calls()), "Slurm command", 2)
        yield count("a pass over 11,000 queued jobs", proxy.connections, "SSH connection", 1)


def inputs(peers: str) -> Iterator[Figure]:
    """Both projects have one sheet of 10,000 samples, whose jobs are queued."""
    with fresh() as declared, fresh() as bare:
        for rig in (declared, bare):
            files = [rig.sandbox.home / f"reads{n}.fq" for n in range(10_000)]
            for file in files:
                file.write_text("ACGT")
            rows = "".join(f"S{n},{file}\n" for n, file in enumerate(files))
            (rig.project / "samples.csv").write_text(f"sample,reads\n{rows}")
            manifest = "run: align\nmatrix: {from: {file: samples.csv, key: sample}}\n"
            manifest += "inputs: {reads: '${{ matrix.reads }}'}\n" * (rig is declared)
            (rig.project / "jobs/align.yaml").write_text(manifest)
            rig.reconciler("reconcile")
            rig.expect_queued(10_000)
        times = alternating(lambda: declared.reconciler("reconcile"), lambda: bare.reconciler("reconcile"))
        yield ratio("a pass over 10,000 jobs, each with an input", times[0], "itself with none", times[1], 1.7)


def manifests(peers: str) -> Iterator[Figure]:
    with fresh() as few, fresh() as many:
        few.unlike_jobs(1000)
        many.unlike_jobs(10_000)
        large, small = alternating(lambda: many.reconciler("plan"), lambda: few.reconciler("plan"), REPEATS)
        yield ratio("`plan` on 10,000 manifests", large, "itself on 1,000", small, 10)
        yield count("`plan` on 10,000 manifests", many.reconciler("plan").megabytes, "MB", 400)


def history(peers: str) -> Iterator[Figure]:
    """The history is real: 100,000 points are submitted, and then removed."""
    with fresh() as old, fresh() as young:
        for rig in (old, young):
            rig.unlike_jobs(10)
            rig.reconciler("reconcile")
        old.matrix(100_000)
        old.reconciler("reconcile")
        old.expect_queued(100_010)
        (old.project / "jobs/sweep.yaml").unlink()
        old.reconciler("reconcile")
        while old.sandbox.run("squeue", "--noheader", "--states=cancelled").stdout:
            time.sleep(1)
        old.reconciler("reconcile")
        times = alternating(lambda: old.reconciler("reconcile"), lambda: young.reconciler("reconcile"))
        yield ratio("a pass, with 100,000 ended attempts", times[0], "itself with none", times[1], 2)

        def add_a_job(rig: Rig) -> Measure:
            (rig.project / f"jobs/new{time.monotonic_ns()}.yaml").write_text("run: echo new\n")
            return rig.reconciler("reconcile")

        times = alternating(lambda: add_a_job(old), lambda: add_a_job(young))
        yield ratio("the same, submitting a new job", times[0], "itself with none", times[1], 2)


def latency(peers: str) -> Iterator[Figure]:
    def submit(jobs: int, delay: float) -> tuple[float, int]:
        with fresh() as rig, Proxy(rig.sandbox.ssh_port, delay / 2) as proxy:
            rig.unlike_jobs(jobs)
            rig.configure(**through(proxy, rig))
            started = time.perf_counter()
            with Workspace(rig.project) as workspace:
                reconcile(workspace, Request())
                result = time.perf_counter() - started, workspace.shell("main").round_trips
            rig.expect_queued(jobs)
            return result

    (_, few), (far, many), (near, _) = submit(10, 0.05), submit(1000, 0.05), submit(1000, 0)
    work = "submit 1,000 unlike jobs, 50 ms away"
    yield ratio(work, far, "itself with no delay", near)
    yield Figure(work, "itself with 10 jobs", f"{many} round trips, and {few}", "no more", many <= few)


def through(proxy: Proxy, rig: Rig) -> dict[str, object]:
    known_hosts = rig.folder / "known_hosts"
    known_hosts.write_text(proxy.known_hosts(rig.sandbox.known_hosts.read_text()))
    return {"port": proxy.port, "known_hosts": str(known_hosts)}


def main(peers: str, *wanted: str) -> None:
    compileall.compile_dir(Path(reconciler.__file__).parent, quiet=1)  # As pip does, unless the install is editable.
    print("| work | baseline | result | bound |\n| --- | --- | --- | --- |", flush=True)
    missed = False
    for case in (
        unlike,
        matrix,
        steady,
        status,
        watch,
        inputs,
        manifests,
        history,
        latency,
        overhead,
        packed,
        inodes,
        transfers,
        healing,
    ):
        for figure in case(peers) if not wanted or case.__name__ in wanted else ():
            print(f"| {' | '.join(figure[:4])}{'' if figure.holds else ' MISSED'} |", flush=True)
            missed |= not figure.holds
    sys.exit(int(missed))


if __name__ == "__main__":
    main(*sys.argv[1:])
