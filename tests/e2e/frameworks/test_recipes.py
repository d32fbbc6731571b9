"""The manual's recipes, with real PyTorch and Lightning, lose no step to a preemption or a time limit."""

import os
import re
from pathlib import Path

import pytest
import yaml

from tests.support.project import eventually
from tests.support.training import running

pytestmark = pytest.mark.frameworks

PAGE = (Path(__file__).parents[3] / "docs/frameworks.md").read_text()
STEPS = 1200

MODEL = f"""
    import os, time, lightning, torch

    STEPS, HERE = {STEPS}, os.environ["HERE"]
    torch.set_num_threads(1)
    log = open(f"{{HERE}}/steps.{{os.environ['SLURM_PROCID']}}", "a", buffering=1)

    def batch(step):
        print(os.environ.get("SLURM_RESTART_COUNT", 0), step, file=log)
        time.sleep(0 if os.path.exists(f"{{HERE}}/go") else 0.5)
        return torch.randn(8, 4)

    def loader():
        return torch.utils.data.DataLoader(range(10 * STEPS))

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(4, 1)

        def forward(self, data):
            return self.layer(data).square().mean()

        def training_step(self, *_):
            return self(batch(self.global_step))

        def configure_optimizers(self):
            return torch.optim.AdamW(self.parameters())
"""


def steps(project, rank):
    """Each step that the rank took, and in which run."""
    path = project.here / f"steps.{rank}"
    return [tuple(map(int, line.split())) for line in path.read_text().splitlines()] if path.exists() else []


def await_steps(project, restart):
    def has_begun():
        assert project.queue(), project.run("logs", "--stderr", "train").stdout
        return sum(step[0] == restart for step in steps(project, 1)) > 5

    eventually(has_begun, seconds=400, every=1)


@pytest.mark.parametrize(("name", "partition"), [("lightning", "spot"), ("torchrun", "spot"), ("lightning", "grace")])
def test_no_step_is_lost_or_taken_twice(project, name, partition):
    manifests = map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", PAGE, re.S))
    manifest = next(each for each in manifests if each["name"] == name)
    manifest |= {"name": "train", "time": "3m", "partition": partition}
    manifest["checkpoint"]["before"] = "30s"
    for path, program in re.findall(r"```python\n# (\S+)\n(.*?)```", PAGE, re.S):
        project.write(path, program)
    project.write("model.py", MODEL)
    project.write("jobs/train.yaml", yaml.safe_dump(manifest))
    project.configure(defaults={"setup": f'PATH="{os.environ["FRAMEWORKS"]}/bin:$PATH"'})

    project.reconcile()
    await_steps(project, 0)
    project.slurm.preempt(running(project, "train"))
    await_steps(project, 2)
    project.release()
    job = project.finish()["train"]

    assert (job["state"], job["attempt"], job["warning"]) == ("succeeded", 1, None)
    (attempt,) = project.json("history", "train")["attempts"]
    assert [run["state"] for run in attempt["runs"]] == ["preempted", "timeout", "succeeded"]
    for rank in (0, 1):
        assert [step for _, step in steps(project, rank)] == list(range(STEPS))
