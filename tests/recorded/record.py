"""Records what this machine's Slurm says about one scene, by its commands and by each version of its REST API.

Run it as `python -m tests.recorded.record`. `make record` does so for every release.
"""

import json
import tempfile
import time
from pathlib import Path

import httpx

from reconciler.sandbox import Sandbox, host
from reconciler.slurm import queries
from reconciler.slurm.rest import jobs, payloads
from reconciler.slurm.rest.dialect import VERSIONS, Dialect
from tests.conftest import JOB_ACCOUNT
from tests.support.project import eventually

MARK = "|~|"
SCATTERED = [index * index for index in range(31)]

SCENE = {
    "preempted": "-p spot --wrap 'sleep 600'",
    "completed": "--wrap true",
    "failed": "--wrap 'exit 7'",
    "killed": "--wrap 'kill -9 $$'",
    "cancelled": "-p parked --wrap true",
    "running": "-t 90 --wrap 'sleep 600'",
    "dependent": "-t 5 --dependency=afterok:$1 --wrap true",
    "throttled": "--array=0-2%1 --wrap 'sleep 600'",
    "scattered": f"-p parked --array={','.join(map(str, SCATTERED))} --wrap true",
    "two\nlines|": "-p parked --wrap true",
    "heterogeneous": "-p parked -n 1 --wrap true : -p parked -n 2",
}
"""Each job's name and options. `$1` is the id of the job before it."""

KEPT = """
    meta errors warnings Slurm slurm release jobs partitions job_submit_user_msg slurm_conf MaxArraySize
    SchedulerParameters job_id name user_name current_working_directory working_directory job_state state current
    state_reason state_description exit_code start_time end_time preempt_time time submission start end nodes
    restart_cnt dependency partition time_limit array array_job_id array_task_id array_task_string task task_id het
    het_job_offset kill_request_user flags maximums max_time_limit maximum_nodes_per_job minimums
"""
"""The keys that trimming leaves. Numbers, exit codes and errors are kept whole."""


def trimmed(value, key=""):
    if isinstance(value, list):
        return [trimmed(each, key) for each in value]
    if not isinstance(value, dict) or "set" in value or key in ("exit_code", "errors", "warnings"):
        return value
    return {name: trimmed(each, name) for name, each in value.items() if name in KEPT.split()}


def stage(slurm):
    def states(*command):
        return slurm.run(*command).stdout.split()

    slurm_id = ""
    for name, arguments in SCENE.items():
        sbatch = f'sbatch --parsable -J "$0" -D /tmp -o /dev/null {arguments}'
        slurm_id = slurm.run("sh", "-c", sbatch, name, slurm_id).stdout.strip()
        if name == "preempted":
            eventually(lambda: "RUNNING" in states("squeue", "-ho", "%T"))
            slurm.preempt(slurm_id)
        elif name == "cancelled":
            slurm.run("scancel", slurm_id)
    eventually(lambda: states("sacct", "-nXo", "state").count("RUNNING") == 2)
    time.sleep(10)  # For accounting to catch up, and for every pending job to have its reason.


def by_commands(slurm):
    def say(*command):
        done = slurm.run("env", "SLURM_TIME_FORMAT=%s", "SLURM_BITSTR_LEN=0", *command)
        return {"command": list(command), "status": done.returncode, "text": done.stdout + done.stderr}

    config = say("scontrol", "show", "config")
    config["text"] = "".join(line for line in config["text"].splitlines(True) if line.startswith(("MaxA", "Schedul")))
    return {
        "squeue": say("squeue", *queries.queue_arguments(MARK)),
        "sacct": say("sacct", *queries.accounting_arguments(MARK)),
        "partitions": say("scontrol", "--all", "--oneliner", "show", "partition"),
        "config": config,
    }


def ask(slurm, token, path, query=(), body=None):
    headers = {"X-SLURM-USER-NAME": slurm.user, "X-SLURM-USER-TOKEN": token}
    method = "POST" if body else "GET"
    reply = httpx.request(method, slurm.rest_url + path, params=query, json=body, headers=headers, trust_env=False)
    return {"status": reply.status_code, "body": trimmed(reply.json()) if reply.status_code != 404 else None}


def by_rest(slurm, dialect, token, expired, ids):
    api, [query] = f"/slurm/{dialect}", jobs.accounting_queries(ids, dialect)
    replies = {
        "jobs": ask(slurm, token, f"{api}/jobs"),
        "accounting": ask(slurm, token, f"/slurmdb/{dialect}/jobs", query),
        "nothing accounted": ask(slurm, token, f"/slurmdb/{dialect}/jobs", [("step", "999")]),
        "partitions": ask(slurm, token, f"{api}/partitions"),
        "expired": ask(slurm, expired, f"{api}/jobs"),
        "conf": ask(slurm, token, f"{api}/conf"),
    }
    if dialect.has_bulk_calls:
        scattered = slurm.run("squeue", "-ho", "%F", "--name=scattered").stdout.strip()
        replies["tasks"] = ask(slurm, token, f"{api}/jobs/state", [("job_id", scattered)])
    return replies


def submissions(slurm, dialect, token):
    for name, options in {"held": {"hold": ""}, "refused": {"partition": "nowhere"}}.items():
        body = payloads.submission([{"chdir": "/tmp", **options}], "#!/bin/sh\n", dialect)
        yield name, ask(slurm, token, f"/slurm/{dialect}/job/submit", body=body)


def main():
    release = host.version("slurmd")
    with Sandbox.up(tempfile.mkdtemp(), ssh=False, accounting=True, rest=True, account=JOB_ACCOUNT) as slurm:
        token, expired = slurm.token(), slurm.token(lifespan=1)
        stage(slurm)
        offered = [v for v in VERSIONS if ask(slurm, token, f"/slurm/v0.0.{v}/ping")["status"] == 200]
        dialects = [Dialect(version, release) for version in offered]
        ids = slurm.run("squeue", "--me", "-h", "--states=all", "-o", "%F").stdout.split()
        files = {str(dialect): by_rest(slurm, dialect, token, expired, ids) for dialect in dialects}
        files["commands"] = by_commands(slurm)
        for dialect in dialects:
            files[str(dialect)].update(submissions(slurm, dialect, token))
    folder = Path(__file__).parent / "{}.{:02}".format(*release)
    folder.mkdir(exist_ok=True)
    for name, replies in files.items():
        lines = (f"{json.dumps(key)}: {json.dumps(reply, separators=(',', ':'))}" for key, reply in replies.items())
        (folder / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
