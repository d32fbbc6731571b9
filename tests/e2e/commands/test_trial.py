"""`doctor --trial` runs a real job, and says what only a node can tell."""

import pytest


def trial(project, *options, expect):
    checks = project.json("doctor", "--trial", *options, expect=expect)["checks"]
    assert not project.slurm.run("squeue", "--noheader", "--name=reconciler-trial", "--states=PD,R").stdout
    return {each["check"]: each for each in checks}


@pytest.mark.site
def test_a_trial_shows_files_slurm_and_signals_on_a_node(project, on_site):
    project.job("train", partition="spot", mem="2G")
    found = trial(project, expect=0)
    assert {found[name]["status"] for name in ("trial", "node files", "node slurm", "signals")} == {"ok"}
    assert ("the batch script alone" if on_site else "every process") in found["signals"]["message"]
    assert not list(project.root.iterdir())


def test_a_trial_that_is_refused_or_does_not_start(project):
    project.job("train", partition="parked")
    assert trial(project, "--trial-wait=0", expect=0)["trial"]["status"] == "unknown"
    project.job("train", partition="nowhere")
    assert "nvalid partition" in trial(project, expect=1)["trial"]["message"]


@pytest.mark.site_only
@pytest.mark.parametrize(
    ("key", "path", "words"),
    [("root", "~/root", "cannot write"), ("work_root", "~/work", "Read-only"), ("root", "/tmp/root", "does not see")],
)
def test_a_trial_finds_a_folder_that_only_the_login_node_can_write(project, key, path, words):
    project.configure(cluster={key: path})
    project.job("train")
    assert project.json("doctor")["ok"]
    found = trial(project, expect=1)["node files"]
    assert words in found["message"]
    assert f"`{key}`" in found["fix"]
