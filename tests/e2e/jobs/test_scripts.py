"""Existing sbatch scripts, and the text that a manifest hands to its job."""

import json
import re

from tests.support.project import eventually

HEADER = """\
#SBATCH -J legacy-{name} --comment="two words"  # a remark
#SBATCH --output=logs/%x.out --err logs/%x.err

#SBATCH -N1 -c 2 --mem=100 -t 1:30:00
##SBATCH --partition=parked
"""
SCRIPTS = {
    "bash": ("#!/bin/bash", 'false\necho "$1|$SLURM_JOB_NAME|$SLURM_CPUS_PER_TASK"\n[[ $PWD -ef $SLURM_SUBMIT_DIR ]]'),
    "csh": ("#!/bin/csh -f", 'set n = $SLURM_JOB_NAME\necho "$1|$n|$SLURM_CPUS_PER_TASK"'),
    "python": (
        "#!/usr/bin/env python3",
        "import os, sys\nassert os.path.samefile('.', os.environ['SLURM_SUBMIT_DIR'])\n"
        "print(sys.argv[1], os.environ['SLURM_JOB_NAME'], os.environ['SLURM_CPUS_PER_TASK'], sep='|')",
    ),
}
QUEUED_AS = ("JobName", "Comment", "Partition", "TimeLimit", "NumNodes", "CPUs/Task", "MinMemoryNode", "Requeue")

HOSTILE = "a'b\"c $(touch $HERE/ran) `touch $HERE/ran` ; \\n * ~ %j é\n#SBATCH --hold\n\t-x"


def shown(project, slurm_id, fields):
    text = project.slurm.run("scontrol", "show", "job", slurm_id).stdout
    return {field: re.search(rf"\b{field}=(.*?)\s*( \S+=|$)", text, re.M)[1] for field in fields}


def test_scripts_queue_and_run_as_under_plain_sbatch(project):
    plain = project.here / "plain"
    project.slurm.run("mkdir", "-p", plain / "logs")
    by_hand = {}
    for name, (shebang, body) in SCRIPTS.items():
        text = f"{shebang}\n{HEADER.format(name=name)}{body}\n"
        (project.folder / f"{name}.sbatch").write_bytes(text.replace("\n", "\r\n").encode())
        project.job(name, None, script=f"{name}.sbatch", args=["one word"])
        (plain / name).write_text(text)
        sbatch = project.slurm.run("env", "-C", plain, "sbatch", "--parsable", name, "one word")
        by_hand[name] = sbatch.stdout.strip()
    project.write("bare.sbatch", "#!/bin/sh\necho out; echo err >&2; exit 7\n")
    project.job("bare", None, script="bare.sbatch")

    jobs = project.finish(expect=3)
    eventually(lambda: not project.slurm.run("squeue", "-h", "-j", ",".join(by_hand.values())).stdout)
    for name, slurm_id in by_hand.items():
        assert jobs[name]["state"] == "succeeded"
        assert shown(project, jobs[name]["slurm_id"], QUEUED_AS) == shown(project, slurm_id, QUEUED_AS)
        ours = project.here / jobs[name]["workdir"] / f"logs/legacy-{name}.out"
        assert ours.read_text() == (plain / "logs" / ours.name).read_text() == f"one word|legacy-{name}|2\n"
    bare = jobs["bare"]
    assert bare["exit_code"] == 7
    assert (project.here / bare["workdir"] / f"slurm-{bare['slurm_id']}.out").read_text() == "out\nerr\n"


def test_a_script_hears_its_own_signal_and_may_requeue_itself(project):
    script = """
        #!/bin/bash
        #SBATCH --signal=B:USR1@60 --requeue
        trap 'scontrol requeue $SLURM_JOB_ID' USR1
        echo $SLURM_JOB_ID >> "$HERE/starts.own"
        [ -n "$SLURM_RESTART_COUNT" ] || { sleep 600 & wait; wait; }
    """
    project.write("own.sbatch", script)
    project.job("own", None, script="own.sbatch")
    project.reconcile()
    slurm_id = project.await_start("own")
    project.slurm.run("scancel", "--batch", "--signal=USR1", slurm_id)
    project.await_start("own", times=2)
    assert project.finish()["own"]["attempt"] == 1
    assert project.starts("own") == [slurm_id, slurm_id]


def test_every_value_stays_text(project):
    dump = (
        "#!/usr/bin/env python3\nimport json, os, sys\n"
        "json.dump([sys.argv[1:], dict(os.environ)], open(os.environ['HERE'] + '/' + os.environ['AS'], 'w'))\n"
        "open(os.environ['RECONCILER_OUTPUT_RESULT'], 'w')\n"
    )
    line = HOSTILE.partition("\n")[0].replace("*", "")
    name = line.replace("/", "").replace("\\", "")
    project.write("dump.py", dump)
    project.write(f"data/{name}", "shipped")
    project.env["TOKEN"] = HOSTILE
    values = {"outputs": {"result": f"x {name}"}, "secrets": ["TOKEN"], "revision": line, "description": HOSTILE}
    values |= {"files": ["data/", "dump.py"], "sbatch": {"comment": line, "job-name": line}}
    values |= {"matrix": {"key": [line]}}
    script = {"script": "dump.py", "args": [HOSTILE, ":", "", "${{ matrix.key }}"], **values}
    project.job("script", None, env={"AS": "script", "TEXT": HOSTILE}, **script)
    project.job("step", None, env={"AS": "step", "TEXT": HOSTILE}, srun=True, checkpoint=True, **script)
    part = {"run": "python3 dump.py", "env": {"AS": "part", "TEXT": HOSTILE}}
    project.job("parts", None, components=[part, {"run": "true"}], **values)
    project.job("after", 'xargs -d "\\n" ls < "$RECONCILER_INPUT_SCRIPT_RESULT"', needs=["script"])

    jobs = project.finish()
    for each in ("script", "step", "part"):
        args, env = json.loads((project.here / each).read_text())
        assert args == ([] if each == "part" else [HOSTILE, ":", "", line])
        assert (env["TEXT"], env["TOKEN"], env["MATRIX_KEY"]) == (HOSTILE, HOSTILE, line)
        assert env["SLURM_JOB_NAME"] == line
        assert (project.here / env["RECONCILER_FILES"] / "data" / name).read_text() == "shipped"
    assert len(jobs) == 4
    assert not (project.here / "ran").exists()


def test_a_relative_chdir_is_taken_from_the_folder_that_the_script_is_submitted_from(project):
    body = 'cat input; echo "${PWD#"$SLURM_SUBMIT_DIR"}"; echo oops >&2; touch made'
    project.write("s.sh", f"#!/bin/sh\n#SBATCH -D 'run 1/' -e logs/%x.err -J named\n{body}\n")
    project.write("run 1/input", "shipped\n")
    project.job("train", None, script="s.sh", files=["run 1/"], outputs={"made": "run 1/made"})
    job = project.finish()["train"]
    folder = project.fetch(job["workdir"]) / "run 1"
    assert (folder / f"slurm-{job['slurm_id']}.out").read_text() == "shipped\n/run 1\n"
    assert (folder / "logs/named.err").read_text() == "oops\n"
    assert project.run("logs", "train").stdout == "shipped\n/run 1\n"

    project.write("s.sh", "#!/bin/sh\n#SBATCH --chdir=../elsewhere\n")
    assert "Set `workdir` in the manifest" in project.run("validate", expect=1).stderr


def test_a_script_still_gets_its_signals_after_the_wrapper_s_helpers_are_killed(project):
    script = """
        #!/bin/bash
        kill -KILL $(pgrep --parent $(ps -o ppid= -p "$PPID") | grep -vx "$PPID")
        trap 'exit 0' USR1
        scancel --batch --signal=USR1 "$SLURM_JOB_ID"
        while :; do sleep 0.1; done
    """
    project.write("job.sbatch", script)
    project.job("job", None, script="job.sbatch")
    assert project.finish()["job"]["state"] == "succeeded"
