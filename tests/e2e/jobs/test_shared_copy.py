"""`copy_files: false`: work folders link to the one read-only copy of `files`."""

from pathlib import Path

import pytest

from tests.support import passes

FILES = {"data": "large\n", "src/lib/a.py": "code\n", "out/.keep": "", ".hidden name": "h\n"}
SHIPPED = ["data", "src", "out", ".hidden name"]


@pytest.fixture
def project(project):
    for path, text in FILES.items():
        project.write(path, text)
    return project


def test_points_share_the_files_and_keep_their_own_outputs(project):
    run = """
        cat data src/lib/a.py '.hidden name' out/.keep >out/all; echo "$MATRIX_N" >>out/all
        if (echo spoiled >data) || touch src/lib/new; then exit 1; fi
    """
    keys = {"files": SHIPPED, "matrix": {"n": [1, 2]}, "outputs": {"all": "out/all"}}
    project.job("sweep", run, copy_files=False, **keys)
    assert set(passes.finish(project).values()) == {"succeeded"}
    one, two = (Path(job["workdir"]) for job in passes.status(project).values())
    assert [(folder / "out/all").read_text() for folder in (one, two)] == [f"large\ncode\nh\n{n}\n" for n in (1, 2)]
    assert (one / "data").samefile(two / "data") and (one / "src").is_symlink()

    project.job("sweep", run, **keys)
    assert passes.plan(project) == {}
    project.remove("sweep")
    project.job("other", partition="parked")
    passes.reconcile(project)
    project.run("gc", "--yes")
    assert not list(project.root.glob("*/*/files/*")) + list(project.root.glob("*/*/blobs/*"))


@pytest.mark.slow
def test_a_retry_gets_copies_once_the_key_is_gone_and_a_purge_is_made_good(project):
    run = "cat src/lib/a.py >>$HERE/read; echo more >>data; touch src/lib/new"
    project.job("train", run, files=SHIPPED, copy_files=False)
    assert passes.finish(project) == {"train": "failed"}
    [tree] = (path for path in project.root.glob("*/*/files/*") if path.is_dir())
    project.slurm.run("sh", "-c", f"cd {tree}/src/lib && chmod u+w . && rm a.py && chmod u-w .").check_returncode()

    project.job("train", run, files=SHIPPED)
    project.run("retry", "train")
    assert passes.finish(project) == {"train": "succeeded"}
    assert (project.here / "read").read_text() == "code\n" * 2
    assert (tree / "data").read_text() == "large\n" and not (tree / "src/lib/new").exists()


def test_the_plan_says_what_copies_take_and_how_to_spare_it(project):
    for n in range(500):
        project.write(f"src/{n}", "x" * 4096)
    project.job("sweep", files=["src"], matrix={"n": [*range(20)]})
    plan = project.json("plan")
    assert plan["footprint"] == {"bytes": 21 * (500 * 4096 + 5), "inodes": 21 * 503 + 20 * 5 + 2}
    assert ["`copy_files: false`" in warning for warning in plan["warnings"]] == [True]

    project.job("sweep", files=["src"], matrix={"n": [*range(20)]}, copy_files=False)
    said = project.run("plan").stdout
    assert "Takes about 2.0 MiB and 625 inodes" in said and "Warning" not in said
