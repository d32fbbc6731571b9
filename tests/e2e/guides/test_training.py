"""docs/guides/training.md, through a real preemption."""

import json
from pathlib import Path

import pytest

from tests.support.project import eventually

pytestmark = pytest.mark.slow


def test_the_training_takes_every_step_once(open_guide, slurm):
    step = 'time.sleep(0 if Path("hurry").exists() else 1)'
    guide = open_guide("training.md", {"--host me@login.example.org": "--host sandbox", "time.sleep(1)": step})
    project = guide.project
    guide.follow("Start a project", "Make the program save and resume", "Describe the job", "Submit it")

    def logs():
        return "".join(file.read_text() for file in slurm.home.glob(f".reconciler/{project.name}/main/logs/**/*.out"))

    eventually(lambda: "step 1\n" in logs())
    guide.follow("Watch it run")
    train = project.status()["train"]
    slurm.preempt(train["slurm_id"])
    eventually(lambda: set(project.queue().values()) <= {"PENDING"} or logs().count("starting") == 2)
    guide.follow("Live through a preemption")
    eventually(lambda: logs().count("starting") == 2)
    guide.follow("See that it resumed", "See what an edit would cost")
    Path(train["workdir"], "hurry").touch()
    guide.follow("Wait for the model")

    assert not guide.unread
    steps = [int(line.split()[1]) for line in logs().splitlines() if line.startswith("step")]
    assert sorted(steps) == list(range(1, 301))
    model = json.loads((guide.folder / "outputs/train/model.json").read_text())
    assert model == {"steps": 300, "arguments": ["--lr", "3e-4"]}
