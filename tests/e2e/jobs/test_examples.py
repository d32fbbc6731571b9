"""The examples in jobs/ run."""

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
