"""Plans worth reviewing: their words, their price, Slurm's opinion, saved ones, and those of pull requests."""

import json

import pytest
from markdown_it import MarkdownIt

from reconciler.commands.against import plan_against
from reconciler.model.request import Selection
from reconciler.views.plan_markdown import plan_markdown
from reconciler.views.plan_text import plan_text
from reconciler.workspace.workspace import Workspace
from tests.support.project import HOLD, eventually

POLICY = """
    import slurm

    def job_submit(job_desc, submit_uid):
        if job_desc["time_limit"] > 60:
            job_desc["time_limit"] = 60
            slurm.user_msg("An hour is the most.")
        return 0
"""


def offline(project):
    with Workspace(project.folder) as workspace:
        return plan_against(workspace, Selection(), "HEAD")


def test_a_plan_against_a_commit_needs_no_cluster_and_runs_no_code(project):
    project.configure(cluster={"port": 1}, policy="policy.py")
    project.write("policy.py", "raise SystemExit('the policy ran')")
    project.write("jobs/train.yaml", "run: |\n  prepare\n  train --lr 1\ntime: 2h\ngpus: 2\n")
    project.write("jobs/score.yaml", "run: score\ntime: 1h\n")
    project.write("jobs/old.yaml", "run: old\n")
    project.commit()
    project.write("jobs/train.yaml", "run: |\n  prepare\n  train --lr 2\ntime: 2h\ngpus: 2\n")
    project.write("jobs/score.yaml", "run: score\ntime: 3h\n")
    project.write(
        "jobs/sweep.yaml", "run: try $MATRIX_N\nmatrix: {n: [1, 2, 3, 4, 5, 6]}\ntime: 30m\nsecrets: [WANDB]\n"
    )
    project.remove("old")
    assert project.run("plan", "--against", "HEAD", "--detailed-exitcode", expect=2).stdout == (
        f"""\
  - cancel old: its manifest was removed

  ~ update score: resources changed
      time: 01:00:00 → 03:00:00
      asks for up to 2 CPU-hours more

  + submit sweep (6 points): new
      sweep.n=1, sweep.n=2, sweep.n=3, …
      run: try $MATRIX_N
      env.HERE: {project.here}
      resources: time=00:30:00
      secrets: WANDB
      asks for up to 3 CPU-hours

-/+ replace train: work changed
      run:
          prepare
        - train --lr 1
        + train --lr 2
      asks for up to 4 GPU-hours and 2 CPU-hours

No cluster was asked and no policy was run: every earlier job is taken to be still queued.

Plan: 6 to submit, 1 to update, 1 to replace, 1 to cancel.
Asks for up to 4 GPU-hours and 7 CPU-hours.
"""
    )


def test_markdown_fits_a_comment_and_keeps_text_as_text(project):
    project.write("jobs/old.yaml", "run: old")
    project.commit()
    project.remove("old")
    nasty = "```\n</details><img src=x> @everyone [a](b)\x1b[31m" + "€" * 400
    manifests = [{"name": f"<b>@j{n}", "run": nasty} for n in range(400)]
    manifests.append({"name": "!wide", "run": "x", "env": {f"V{n}": "`" * 400 for n in range(300)}})
    project.write("jobs/many.yaml", "\n---\n".join(map(json.dumps, manifests)))
    document = offline(project)
    document["warnings"] += [nasty] * 500
    markdown = plan_markdown(document)
    assert len(markdown.encode()) < 65536
    assert "- cancel old" in markdown
    assert "more. `reconciler plan` lists them all." in markdown
    html = MarkdownIt().render(markdown)
    assert html.count("<details") == html.count("</details>") == 2
    assert not any(raw in html for raw in ("<img", "<b>", "<a ", "\x1b"))
    assert any(line.text.startswith("Plan: 401 to submit") for line in plan_text(document))


def test_a_plan_shows_the_policy_and_what_would_be_thrown_away(project):
    project.configure(policy="policy.py")
    project.write("policy.py", POLICY)
    project.job("train", HOLD, time="5h", cpus_per_task=4, gpus=1)
    shown = project.run("plan", "--format", "markdown").stdout
    assert "policy sets time: 05:00:00 → 01:00:00" in shown
    assert "policy says: An hour is the most." in shown
    assert "Asks for up to 1 GPU-hour and 4 CPU-hours." in shown
    project.reconcile()
    assert "TimeLimit=01:00:00" in project.slurm.run("scontrol", "show", "job", project.await_start("train")).stdout
    project.job("train", "echo new", time="5h")
    lost = eventually(lambda: (cost := project.json("plan")["cost"])["lost_gpu_hours"] and cost, every=1)
    assert lost["lost_cpu_hours"] == pytest.approx(4 * lost["lost_gpu_hours"], abs=3e-4)


def test_check_asks_slurm_and_queues_nothing(project):
    project.job("fine", time="1h", array="1-3%1")
    project.job("parked", partition="parked", needs=["fine"])
    project.write("jobs/parts.yaml", "components: [{run: a}, {run: b, gpus: 1}]")
    project.job("long", time="8-00:00:00")
    project.job("nowhere", partition="nowhere")
    project.job("gpu", gpus_per_node="a100:1")
    project.job("wide", nodes=3)
    checks = {action["job"]: action["check"] for action in project.json("plan", "--check", expect=1)["actions"]}
    assert {job for job, check in checks.items() if check["fault"]} == {"long", "nowhere", "gpu", "wide"}
    assert checks["fine"]["start"]
    assert "pend for ever" in checks["long"]["fault"]
    assert "invalid partition" in checks["nowhere"]["fault"].lower()
    assert project.queue() == {}
    assert not list(project.root.iterdir())


@pytest.mark.long
def test_a_saved_plan_outlives_a_start_but_not_an_edit(project):
    project.configure(branch="main")
    project.job("train", HOLD, partition="parked")
    project.commit()
    project.reconcile()
    [old] = project.queue()
    project.job("train", "echo new", partition="parked")
    project.commit()
    project.run("plan", "--out", "plan.json")

    project.job("train", "echo newer", partition="parked")
    project.git("commit", "-am", "Edit")
    assert "stale" in project.run("apply", "plan.json", expect=1).stderr
    assert list(project.queue()) == [old]

    project.git("revert", "--no-edit", "HEAD")
    project.slurm.run("scontrol", "update", f"JobId={old}", "Partition=batch")
    project.await_start("train")
    assert "Done: 1 replaced." in project.run("apply", "plan.json").stdout
    assert "no longer: replace train" in project.run("apply", "plan.json", expect=1).stderr
    project.write("plan.json", "[1]")
    assert "not a saved plan" in project.run("apply", "plan.json", expect=1).stderr


@pytest.mark.long
def test_a_saved_plan_keeps_its_needs(project):
    project.job("prepare", array="0-3", partition="parked")
    project.job("train", array="1-2", needs=[{"job": "prepare", "each": True}])
    project.job("other")
    project.run("plan", "train", "--with-needs", "--out", "plan.json")
    assert "carried out whole" in project.run("apply", "plan.json", "--with-needs", expect=1).stderr
    done = project.json("apply", "plan.json")["actions"]
    assert [(each["job"], each["indices"]) for each in done] == [("prepare", "1-2"), ("train", "1-2")]
    assert len(project.queue()) == 4


@pytest.mark.long
def test_a_pull_request_changes_no_host_runs_no_code_and_reads_no_secret(project):
    secret, marker = "hunter2hunter2", project.here / "ran"
    touch = f"open({str(marker)!r}, 'w')"
    project.env["WANDB"] = secret
    project.configure(policy="policy/hook.py", branch="main", defaults={"time": "2h"})
    project.write("policy/hook.py", "from rules import job_submit")
    project.write("policy/rules.py", POLICY)
    project.commit()

    project.git("checkout", "-b", "request")
    project.configure(cluster={"port": 1, "login_setup": f"touch {marker}"}, policy="policy/hook.py")
    project.write("policy/hook.py", touch)
    project.write("policy/rules.py", touch)
    code = f"$(touch {marker}) $WANDB"
    project.job("a", code, setup=code, env={"A": code}, secrets=["WANDB"], sbatch={"comment": code, "export": "WANDB"})
    project.commit()
    plan = ("--config-from", "main", "plan", "--check")
    for form in ("text", "markdown", "json"):
        done = project.run(*plan, "--format", form, "--out", "plan.json")
        assert secret not in done.stdout + done.stderr + (project.folder / "plan.json").read_text()
        assert "An hour is the most." in done.stdout
        assert "differs from the trusted one" in done.stdout
    assert json.loads(done.stdout)["refusals"] == []

    # What a workflow has put into the checkout, and a file on the login node.
    project.write("key.csv", f"key\n{secret}\n")
    (project.here / "private").write_text(secret)
    (project.folder / "jobs/link.yaml").symlink_to("../key.csv")
    project.write("jobs/table.yaml", "run: x\nmatrix: {from: key.csv}")
    project.write("jobs/script.yaml", "script: key.csv")
    project.write("jobs/files.yaml", "run: x\nfiles: [key.csv]")
    project.write("jobs/nodes.yaml", f"run: x\nsbatch: {{nodefile: {project.here}/private}}")
    project.write("jobs/token.yaml", "run: x\nsecrets: [RECONCILER_SSH_PRIVATE_KEY]")
    done = project.run(*plan, expect=1)
    for name in ("link", "table", "script", "files", "nodes", "token"):
        assert f"jobs/{name}.yaml:" in done.stderr
    assert secret not in done.stdout + done.stderr
    assert not marker.exists()
