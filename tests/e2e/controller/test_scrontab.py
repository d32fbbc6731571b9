"""The controller as a block of a real scrontab. Debian 12 has no such command, so `make test-controller` runs this."""

import shutil

import pytest

from tests.support.project import eventually

THEIRS = "# Mine.\n#SCRON --time=1 --partition=parked\n0 3 1 1 * /bin/true\n"


@pytest.mark.slow
def test_it_keeps_one_block_or_says_that_it_cannot(control, new_project, new_sandbox):
    slurm = new_sandbox(settings={"ScronParameters": "enable"})
    controller = control(project := new_project(slurm, transport="ssh"))
    project.job("hello")
    controller.merge()
    if not shutil.which("scrontab"):
        assert "There is no scrontab" in controller.install("--scrontab", every="1m", expect=1).stderr
        return
    controller.install("--scrontab", every="5m")
    project.run("controller", "remove")
    slurm.run("scrontab", "-", input=THEIRS).check_returncode()

    controller.install(every="1h")
    controller.await_status(state="ok")
    for every in ("2m", "1m"):
        controller.install("--scrontab", every=every)
    table = slurm.run("scrontab", "-l").stdout
    assert THEIRS in table and table.count("# BEGIN") == 1 and "\n* * * * * bash" in table
    project.job("later")
    controller.merge()
    project.await_start("later", seconds=150)
    eventually(lambda: len(controller.jobs()) == len(controller.jobs("PENDING")) == 1)
    assert controller.await_status(state="ok")["scrontab"]

    project.run("controller", "remove")
    assert slurm.run("scrontab", "-l").stdout.strip() == THEIRS.strip() and not controller.jobs()
