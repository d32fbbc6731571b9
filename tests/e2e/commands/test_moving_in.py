"""doctor, convert and adopt."""

import os
import re

import pytest
import yaml

from tests.support.project import HOLD, eventually

HEADER = """\
#SBATCH -p parked -N1 --ntasks-per-node 2 # two
#SBATCH --time=1-2 --mem=1024m -c 02
#SBATCH --gres=gpu:h100:1 --comment='a: b #c' --no-requeue --nice
#SBATCH --mail-type=END --mail-type=FAIL --exclusive
##SBATCH --time=5
"""
SCRIPTS = {
    "plain.sh": f"#!/bin/bash\n{HEADER}\nhostname\n",
    "array.sh": "#!/bin/bash\n#SBATCH -J 'my sweep' -p parked -a 0-8:4%2 -o out/%x.%a -e err.txt\ntrue\n",
    "other.py": "#!/usr/bin/env python3\n#SBATCH -p parked -t 90 --parsable\nprint(1)\n",
    "parts.sh": "#!/bin/bash\n#SBATCH -p parked -n1 -t 5\n#SBATCH hetjob\n#SBATCH -p parked -n2\ntrue\n",
}
OWN = r"\b(\w*JobId\w*|(Submit|Eligible|Accrue)Time|LastSchedEval|Priority|Reason|Scheduler|AllocNode:Sid)="
OWN += "|Command=|WorkDir="


def described(slurm, slurm_id):
    shown = slurm.run("scontrol", "show", "job", slurm_id).stdout
    assert "Partition=parked" in shown
    return re.sub(r"slurm-[0-9]+", "slurm-ID", re.sub(rf"({OWN}).*?(?= \S+=|$)", "", shown, flags=re.M)).split()


def sbatch(project, script, *options, stranger=False):
    """As the user whom the project connects as, which with `local` is the one who runs the tests."""
    admin = (project.transport == "local") != stranger
    done = project.slurm.run("sbatch", "--parsable", f"--chdir={project.here}", *options, input=script, admin=admin)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_a_converted_script_queues_the_same_job(project, cli):
    theirs = {}
    for file, text in SCRIPTS.items():
        project.write(file, text)
        (project.here / file).write_text(text)
        cli("convert", file, "--workdir", project.here, "--out", f"jobs/{file[:-3]}.yaml")
        name = yaml.safe_load((project.folder / f"jobs/{file[:-3]}.yaml").read_text())["name"]
        command = ["sh", "-c", f"cd {project.here} && sbatch --parsable {file}"]
        theirs[name] = project.slurm.run(*command, admin=project.transport == "local").stdout.strip()
    assert "your job" in " ".join(cli.json("reconcile")["warnings"])
    for name, job in cli.status().items():
        assert described(project.slurm, job["slurm_id"]) == described(project.slurm, theirs.pop(name)), name
    assert not theirs
    cli.refuses("there already", "convert", "plain.sh", "--out", "jobs/plain.yaml")
    project.write("bad.sh", "#!/bin/bash\n#SBATCH --time=soon\n")
    cli.refuses("bad.sh:2", "convert", "bad.sh")


def test_a_script_converted_outside_a_project_does_the_same_work(project, cli, tmp_path):
    body = "false | true\nfalse\ncat <<EOF\n\t$1 # $#  \n\nEOF\n"
    (tmp_path / "go.sh").write_bytes(f"#!/bin/bash\n#SBATCH -t 5\n{body}".replace("\n", "\r\n").encode())
    converted = project.run("-C", tmp_path, "convert", "go.sh", "--", "a 'b'", "--c")
    assert "fresh folder" in converted.stderr
    (project.folder / "jobs/go.yaml").write_text(converted.stdout)
    assert cli.settle()["go"]["state"] == "succeeded"
    assert cli("logs", "go").stdout == "\ta 'b' # 2  \n\n"


def test_moving_in_warns_of_a_nameless_script_and_of_its_command_line(project, cli):
    project.write("slurm/sim.sbatch", text := "#!/bin/sh\n#SBATCH --time=20 --mem=1G -p parked\n")
    (project.here / "sim.sbatch").write_text(text)
    slurm_id = project.slurm.run("sbatch", "--parsable", "--time=2:00:00", project.here / "sim.sbatch").stdout.strip()
    project.job("md", None, script="slurm/sim.sbatch")
    assert f"reconciler adopt md {slurm_id}" in cli("plan").output
    assert "It has time 2:00:00, not 00:20:00. " in cli("adopt", "md", slurm_id).stderr
    project.slurm.run("scancel", slurm_id)


def test_an_adopted_job_goes_on_and_its_dependents_wait(project, cli):
    script = f"#!/bin/bash\nHERE={project.here}; echo by hand; {HOLD}; echo made > model"
    slurm_id = sbatch(project, script, "--job-name=train", "--output=%x-%j.log")
    eventually(lambda: (project.here / f"train-{slurm_id}.log").exists())
    project.job("prepare")
    project.job("train", needs=["prepare"], outputs={"model": "model"})
    project.job("score", 'cat "$RECONCILER_INPUT_TRAIN_MODEL"', needs=["train"])
    assert f"reconciler adopt train {slurm_id}" in cli("plan").output

    said = cli("adopt", "train", slurm_id).stderr
    assert "It needs prepare" in said and f"workdir: {project.here}" in said
    cli("adopt", "prepare", "--succeeded")
    assert "already" in cli("adopt", "prepare", "--succeeded").stdout
    assert cli.actions("plan") == {"score": "submit"}
    cli.refuses("managed already, as train", "adopt", "score", slurm_id)
    cli.refuses("managed already", "adopt", "train", slurm_id)
    cli.refuses("live attempt", "adopt", "train", "--succeeded")
    cli.refuses("live attempt", "adopt", "train", sbatch(project, "#!/bin/sh\n", "-p", "parked"))
    if os.geteuid() == 0:  # Only then has the sandbox a second user.
        cli.refuses("belongs to", "adopt", "score", sbatch(project, "#!/bin/sh\n", "-p", "parked", stranger=True))
    cli.refuses("knows no job", "adopt", "score", "999999")
    cli.refuses("not a Slurm id", "adopt", "score", "12;ls")

    project.job("train", needs=["prepare"], outputs={"model": "model"}, workdir=str(project.here))
    assert cli.actions("plan")["train"] == "replace"
    assert cli("adopt", "train", slurm_id).stderr == ""
    assert cli.actions("reconcile") == {"score": "submit"}
    assert cli.actions("plan") == {}
    status = cli.status()
    assert (status["train"]["slurm_id"], status["train"]["workdir"]) == (slurm_id, str(project.here))
    assert f"afterok:{slurm_id}" in project.slurm.run("scontrol", "show", "job", status["score"]["slurm_id"]).stdout
    cli.refuses("the project .* submitted it", "adopt", "prepare", status["score"]["slurm_id"])
    assert cli("logs", "train").stdout == "by hand\n"

    project.release()
    assert {job["state"] for job in cli.settle().values()} == {"succeeded"}
    assert cli("logs", "score").stdout == "made\n"
    assert project.starts("train") == project.starts("prepare") == []


def test_an_adopted_array_reruns_no_index(project, cli):
    script = f'#!/bin/bash\nHERE={project.here}; i=$SLURM_ARRAY_TASK_ID; echo "task $i"; [ $i = 0 ] && exit; {HOLD}'
    slurm_id = sbatch(project, script, "--array=0-2%1", "--error=err.%j")
    eventually(lambda: (project.here / f"slurm-{slurm_id}_1.out").exists())
    project.job("single")
    project.job("short", array="0-1")
    cli.refuses("is an array", "adopt", "single", slurm_id)
    cli.refuses("does not declare: 2", "adopt", "short", slurm_id)
    project.remove("short")
    project.job("single", needs=["many"])
    project.job("many", array="0-3%1", workdir=str(project.here))

    assert "indices 3 ended" in cli("adopt", "many", slurm_id).stderr
    project.job("many", "edited", array="0-3%1", workdir=str(project.here))
    cli("adopt", "many", slurm_id)
    assert cli.status()["many"]["counts"] == {"succeeded": 1, "running": 1, "queued": 1, "unknown": 1}
    cli("adopt", "many", "--succeeded", "--index", "3")
    assert cli.actions("reconcile") == {"single": "submit"}
    assert cli.actions("plan") == {} and cli.status()["single"]["state"] == "queued"
    project.release()
    assert cli.settle()["many"]["counts"] == {"succeeded": 4}
    assert [cli("logs", f"many[{index}]").stdout for index in range(3)] == ["task 0\n", "task 1\n", "task 2\n"]
    assert [cli("logs", "many", "--index", index, "--stderr").stdout for index in range(3)] == [""] * 3
    assert len(project.starts("single")) == 1 and not list(project.here.glob("starts.many*"))

    cli("adopt", "many", sbatch(project, "#!/bin/sh\n", "--array=2", "-p", "parked"))
    assert cli.status()["many"]["counts"] == {"succeeded": 3, "queued": 1}


def findings(cli, expect):
    return {each["check"]: each for each in cli.json("doctor", expect=expect)["checks"]}


def test_doctor_names_each_fault_with_its_fix(project, cli, tmp_path):
    if project.transport not in ("ssh", "openssh"):
        project.transport = "ssh"
    project.configure(cluster={"owner": project.slurm.user})
    project.job("train")
    found = findings(cli, 0)
    assert {"config", "connection", "host key", "slurm", "accounting", "preemption", "limits", "root"} < found.keys()
    assert {each["status"] for each in found.values()} == {"ok"}
    assert "CANCEL in spot" in found["preemption"]["message"]
    assert not list(project.root.iterdir()) and not project.queue()

    def faults():
        found = {name: each for name, each in findings(cli, 1).items() if each["status"] == "fault"}
        assert all(each["fix"] for each in found.values())
        return found

    project.job("train", partition="nowhere")
    project.configure(cluster={"work_root": "/proc/nowhere"})
    assert faults().keys() == {"work_root", "jobs"}
    project.job("train", tiem="1h")
    (tmp_path / "no_keys").touch()
    project.configure(cluster={"known_hosts": str(tmp_path / "no_keys")})
    assert faults().keys() == {"config", "host key"}
    assert "ssh-keyscan" in cli("doctor", expect=1).stdout
    project.job("train")
    project.configure(cluster={"login_setup": "PATH=/nowhere"})
    assert "login_setup" in faults()["slurm"]["fix"]
    (project.folder / "reconciler.yaml").unlink()
    assert "reconciler init" in faults()["config"]["fix"]


@pytest.mark.parametrize("accounting", [True, False])
def test_doctor_reads_the_site(new_project, new_sandbox, accounting):
    slurm = new_sandbox(accounting=accounting)
    project = new_project(slurm, transport="ssh")
    project.job("many", array="1-5")
    if accounting:
        limit = ["modify", "user", slurm.user, "set", "MaxSubmitJobs=3", "MaxWall=1:00:00"]
        assert slurm.run("sacctmgr", "--immediate", *limit, admin=True).returncode == 0
    found = {each["check"]: each for each in project.json("doctor")["checks"]}
    assert found["accounting"]["status"] == ("ok" if accounting else "warning")
    assert ("3 jobs in the queue, 01:00:00 for a job" in found["limits"]["message"]) == accounting
    assert ("max_active: 3" in found["limits"]["fix"]) == accounting


def test_over_rest_alone_what_needs_a_login_is_refused_by_name(new_project, slurm, commands_of):
    project = new_project(slurm, transport="rest")
    project.configure(cluster={"host": None, "ssh_config": None, "owner": slurm.user})
    project.job("train", workdir=str(project.here), outputs={"model": "model"})
    cli = commands_of(project)
    found = {name: each["status"] for name, each in findings(cli, 0).items()}
    assert {name for name, status in found.items() if status != "ok"} == {"root", "preemption", "limits"}
    assert {"connection", "slurm", "accounting"} < found.keys()
    slurm_id = sbatch(project, "#!/bin/sh\n", "-p", "parked")
    cli("adopt", "train", slurm_id)
    assert cli.actions("plan") == {} and cli.status()["train"]["slurm_id"] == slurm_id
    for command in (["logs", "train"], ["shell", "train"], ["fetch", "train"], ["gc"]):
        cli.refuses(f"`{command[0]}` needs a login on cluster main", *command)
