"""The examples in jobs/ run, and those in the manual are valid."""

import re
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[3]
OF_THE_DEMO = ("train*", "monitor*")


def test_the_examples_run(project):
    shutil.copytree(
        ROOT / "jobs", project.folder / "jobs", dirs_exist_ok=True, ignore=shutil.ignore_patterns(*OF_THE_DEMO)
    )
    jobs = project.finish()
    assert len(jobs) == 13

    def log(name):
        return project.run("logs", name).stdout

    assert log("gc-summary") == "kidney 8\nliver 5\nlung 2\n"
    assert log("sweep.depth=4,width=64") == "16384 parameters\n"
    assert log("primes") == "168 primes up to 1000\n"
    assert sorted(log("ranks").splitlines()) == [f"rank {n} of 4 on n{n // 2 + 1} meets at n1" for n in range(4)]


def test_the_manuals_snippets_are_valid(project):
    for path in ("train.py", "src/model.py", "slurm/align.sbatch"):
        project.write(path, "#!/bin/sh\n")
    snippets = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/workloads.md").read_text(), re.S)
    assert snippets
    for number, snippet in enumerate(snippets):
        project.write(f"jobs/snippet{number}.yaml", snippet.replace("renamed_from: ", "renamed_from: old-"))
    assert "warning" not in project.run("validate").stderr
