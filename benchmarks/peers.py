"""Submits with another tool. Runs in an environment of its own: peers.py TOOL COUNT ARGS..."""

import asyncio
import subprocess
import sys
from pathlib import Path


async def flyte(count: int, at_once: str, user: str, port: str, key: str, known_hosts: str, folder: str) -> None:
    from flyteplugins.slurm.transport import SSHTransport

    transport = SSHTransport("127.0.0.1", user, Path(key).read_text(), int(port), known_hosts)
    room = asyncio.Semaphore(int(at_once))

    async def submit(n: int) -> None:
        script = f"#!/bin/bash\n#SBATCH -p parked -J job{n} -t {n + 1} --mem=1G\necho {n}\n"
        async with room:
            await transport.submit(script, f"{folder}/flyte/job{n}.sh")

    await asyncio.gather(*map(submit, range(count)))


def submitit_unlike(count: int, folder: str, executors: str) -> None:
    """An executor sleeps between its submissions, which `many` of them get round."""
    import submitit

    executor = None
    for n in range(count):
        if executor is None or executors == "many":
            executor = submitit.AutoExecutor(folder=folder, cluster="slurm")
        executor.update_parameters(slurm_partition="parked", name=f"job{n}", timeout_min=n + 1, mem_gb=1)
        executor.submit(print, n)


def submitit_array(count: int, folder: str) -> None:
    """In arrays of 1,000: it does not split them at the site's MaxArraySize by itself."""
    import submitit

    executor = submitit.AutoExecutor(folder=folder, cluster="slurm")
    executor.update_parameters(slurm_partition="parked", timeout_min=10)
    for start in range(0, count, 1000):
        executor.map_array(print, range(start, min(start + 1000, count)))


def submitit_checkpointing(_: int, folder: str, *command: str) -> None:
    """As its manual has it: a Checkpointable is requeued after a preemption, and after up to three time limits."""
    import submitit

    class Training(submitit.helpers.Checkpointable):  # type: ignore[misc]
        def __call__(self) -> None:
            subprocess.run(command, check=True)

    executor = submitit.AutoExecutor(folder=folder, cluster="slurm")
    executor.update_parameters(timeout_min=2, slurm_mem="150M", slurm_signal_delay_s=10)
    executor.submit(Training())


def hyperqueue(count: int, cpus: str) -> None:
    """Its package has no `hq`, so the server and the worker run in this process. A task that fails raises."""
    from hyperqueue import Job
    from hyperqueue.cluster import LocalCluster, WorkerConfig

    with LocalCluster(worker_config=WorkerConfig(cores=int(cpus))) as cluster:
        client, job = cluster.client(), Job()
        for _ in range(count):
            job.program(["bash", "-c", "true"])
        client.wait_for_jobs([client.submit(job)])


if __name__ == "__main__":
    tool, count, *rest = sys.argv[1:]
    if tool == "flyte":
        asyncio.run(flyte(int(count), *rest))
    else:
        globals()[tool.replace("-", "_")](int(count), *rest)
