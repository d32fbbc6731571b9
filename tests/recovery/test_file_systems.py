"""File systems that fill up, show files late, or misreport a link."""

import os

import pytest

from reconciler.errors import Permanent
from tests.support import passes
from tests.support.project import HOLD, eventually


def room_for(kibibytes):
    """The kernel fails a write past this size part of the way through, as it does on a full disk."""
    return {"login_setup": f"trap '' XFSZ; ulimit -f {kibibytes}"}


def test_a_full_disk_submits_nothing_off_the_record(project, impatient):
    project.job("running", HOLD)
    project.job("removed", partition="parked")
    passes.reconcile(project)
    project.await_start("running")
    before = project.queue()
    project.remove("removed")
    project.write("data", "x" * 100_000)
    project.job("new", 'test "$(wc -c <data)" = 100000', files=["data"])

    for kibibytes, words in [(0, "ledger .* cannot be written"), (1, "cannot be written"), (50, "file system refused")]:
        project.configure(cluster=room_for(kibibytes))
        with pytest.raises(Permanent, match=f"(?s){words}.*room"):
            passes.reconcile(project)
        assert project.queue() == before
        assert passes.states(project) == {"running": "running", "removed": "queued", "new": "new"}
    assert not [
        *project.root.glob("**/draft.*"),
        *project.root.glob("**/.incoming.*"),
        *project.root.glob("**/blobs/*"),
    ]

    project.configure()
    project.release()
    assert passes.finish(project) == {"running": "succeeded", "new": "succeeded"}
    assert [len(project.starts(name)) for name in ("running", "new", "removed")] == [1, 1, 0]


def test_the_disk_fills_between_sbatch_and_the_record_of_its_id(project, impatient):
    project.job("train")
    full = 'echo "sync: Disk quota exceeded" >&2; exit 1'
    passes.wrap(project, sbatch='touch "$HERE/full"; "$real" "$@"', sync=f'[ -e "$HERE/full" ] || exit 0; {full}')
    with pytest.raises(Permanent, match="quota exceeded"):
        passes.reconcile(project)
    slurm_id = project.await_start("train")
    assert passes.status(project)["train"]["slurm_id"] == slurm_id
    project.configure()
    assert passes.finish(project) == {"train": "succeeded"}
    assert project.starts("train") == [slurm_id] == list(project.queue("all"))


def test_links_that_are_misreported_or_cannot_cross_folders_and_no_flock(project):
    project.write("data/in", "text")
    project.job("train", "grep text data/in", files=["data/"], array="0-1")
    passes.wrap(
        project,
        ln='"$real" "$@" || exit; [[ $1 == -s* ]] || { echo "ln: File exists" >&2; exit 1; }',
        cp='[[ $1 != -*l* ]] || exit 1; exec "$real" "$@"',
        flock="exit 1",
    )
    assert passes.reconcile(project) == {"train": "submit"}
    assert passes.finish(project) == {"train": "succeeded"}
    assert [len(project.starts(f"train.{index}")) for index in (0, 1)] == [1, 1]


def test_files_that_appear_late_on_either_side(project):
    project.job("train")
    # The job's recipe is not there when it starts.
    passes.wrap(project, sbatch='mv "${@: -1}" "${@: -1}.late"; "$real" "$@"')
    passes.reconcile(project)
    eventually(lambda: project.queue("RUNNING"))
    [late] = project.root.glob("**/*.late")
    late.rename(late.with_suffix(""))
    project.await_empty_queue()

    # Slurm has forgotten it, and the login node does not yet see its claim or its record.
    passes.wrap(project, squeue='"$real" "$@" --name=none', sacct="exit 1")
    hidden = late.parent.rename(project.here / "hidden")
    assert passes.reconcile(project) == {}
    assert passes.states(project) == {"train": "unknown"}
    hidden.rename(late.parent)
    assert passes.states(project) == {"train": "succeeded"}
    assert len(project.starts("train")) == 1


def test_links_only_within_one_folder(project):
    within = 'paths=("${@: -2}"); [[ $1 == -s* || ${paths[0]%/*} == "${paths[1]%/*}" ]] && exec "$real" "$@"'
    refuse = 'echo "Invalid cross-device link" >&2; exit 1'
    passes.wrap(project, ln=f"{within}; {refuse}", cp=f'[[ $1 == -*l* ]] || exec "$real" "$@"; {refuse}')
    project.write("data/in", "text")
    project.job("train", "grep text data/in", files=["data/"])
    assert passes.finish(project) == {"train": "succeeded"}
    ledger = project.root / project.name / "main" / "ledger"
    assert b"train" in (ledger / "previous").read_bytes()
    assert not list(ledger.rglob("draft.*"))


@pytest.mark.site
def test_shipped_files_that_a_purge_removed_come_back(project):
    def purge(*tests):
        project.slurm.run("find", project.root / project.name, "-type", "f", *tests, "-delete").check_returncode()

    for name in ("data/in", "data/deep/er"):
        project.write(name, f"{name}\n")
    reads = 'cat data/in data/deep/er "$RECONCILER_FILES"/data/{in,deep/er}'
    project.job("train", f'{reads}; test -e "$HERE/go"', files=["data/"])
    assert passes.finish(project) == {"train": "failed"}

    purge("(", "-name", "in", "-o", "-path", "*/blobs/*", "-o", "-path", "*/bin/*", ")")
    project.release()
    project.run("retry", "train")
    assert passes.finish(project) == {"train": "succeeded"}
    assert project.run("logs", "train").stdout == "data/in\ndata/deep/er\n" * 2


def test_files_that_are_used_again_are_made_young(project):
    project.write("in", "text")
    project.job("first", files=["in"], partition="parked")
    passes.reconcile(project)
    [blob] = project.root.glob("*/*/blobs/*")
    os.utime(blob, (0, 0))
    project.job("second", files=["in"], partition="parked")
    passes.reconcile(project)
    assert blob.stat().st_mtime > 0


def test_a_backslash_in_a_path_works_or_is_refused(project):
    odd = project.here / "back\\slash"
    project.slurm.run("mkdir", odd)
    project.write("in\\put", "text")
    project.job(
        "train", "cp \"$RECONCILER_FILES\"/in* 'out\\put'", files=["in*"], outputs={"o": "out\\put"}, workdir=str(odd)
    )
    project.configure(cluster={"root": f"{odd}/root"})
    assert "drops a backslash" in project.run("plan", expect=1).stderr
    project.configure(cluster={"root": f"{odd}/root", "work_root": str(project.root)})
    assert project.finish()["train"]["state"] == "succeeded"
    assert (odd / "out\\put").read_text() == "text"

    project.write("s.sh", "#!/bin/sh\n")
    project.job("script", None, script="s.sh", workdir=str(odd))
    assert "drops a backslash" in project.run("validate", expect=1).stderr


def test_a_job_that_slurm_cannot_launch_is_explained(project):
    project.job("train", sbatch={"output": "/proc/nowhere/log"})
    assert passes.finish(project) == {"train": "failed"}
    assert "cannot write its log" in passes.status(project)["train"]["reason"]
