"""What goes into a job and what comes out: files, outputs, inputs and secrets."""

from tests.support.project import HOLD


def test_files_ship_once_and_a_jobs_copy_never_changes(project):
    project.write("src/tool.sh", "#!/bin/sh\necho old\n")
    (project.folder / "src/tool.sh").chmod(0o755)
    use = f'{HOLD}; src/tool.sh > "$HERE/saw.$RECONCILER_JOB"; echo spoiled >> src/tool.sh'
    project.job("loose", use, files=["src/"])
    project.job("tracked", use, files=["src/"], track_files=True)
    project.job("elsewhere", '"$RECONCILER_FILES/src/tool.sh" > saw.elsewhere', files="src", workdir=str(project.here))
    project.reconcile()
    for name in ("loose", "tracked", "elsewhere"):
        project.await_start(name)
    assert len(list(project.root.glob("*/*/blobs/*"))) == 1

    project.write("src/tool.sh", "#!/bin/sh\necho new\n")
    assert project.reconcile() == {"tracked": "replace"}
    project.await_start("tracked", times=2)
    project.release()
    jobs = project.finish()
    saw = {name: ((project.here / f"saw.{name}").read_text(), job["outdated"]) for name, job in jobs.items()}
    assert saw == {"loose": ("old\n", True), "tracked": ("new\n", False), "elsewhere": ("old\n", True)}
    assert not any("spoiled" in blob.read_text() for blob in project.root.glob("*/*/blobs/*"))


def test_outputs_become_inputs_and_a_missing_one_holds_back_dependents(project):
    project.write("note", "shipped, so that the work folder is found by a link")
    make = 'echo "$MATRIX_N" > "$RECONCILER_OUTPUT_PART"'
    project.job("make", make, matrix={"n": [1, 2]}, outputs={"part": "part.txt"}, files="note")
    project.job("one", 'echo 0 > "$RECONCILER_OUTPUT_BASE"', outputs={"base": str(project.here / "base")})
    gather = 'xargs -d "\\n" cat "$RECONCILER_INPUT_ONE_BASE" < "$RECONCILER_INPUT_MAKE_PART" > "$HERE/all"'
    project.job("gather", gather, needs=["make", "one"])
    project.job("forgets", outputs={"model": "model.pt"})
    project.job("evaluate", needs=["forgets"])

    jobs = project.finish(expect=3)
    assert (project.here / "all").read_text() == "0\n1\n2\n"
    assert (jobs["forgets"]["state"], jobs["evaluate"]["state"]) == ("failed", "blocked")
    assert "missing output: model" in jobs["forgets"]["reason"]
    assert "forgets" in jobs["evaluate"]["reason"]
    assert not project.starts("evaluate")


def test_a_secret_is_in_one_private_file_and_only_while_needed(project):
    def holders():
        return [path for path in project.root.rglob("*") if path.is_file() and b"s3cr3t" in path.read_bytes()]

    project.env["TOKEN"] = "s3cr3t"
    project.job("user", f'{HOLD}; tr a-z A-Z <<< "$TOKEN" > "$HERE/got"', secrets=["TOKEN"], array="0")
    project.job("lacking", secrets=["ABSENT"])
    done = project.run("reconcile")
    slurm_id = project.await_start("user.0")
    [file] = holders()
    assert file.stat().st_mode & 0o077 == 0
    known = project.slurm.run("scontrol", "show", "job", slurm_id).stdout
    known += project.slurm.run("scontrol", "write", "batch_script", slurm_id, "-").stdout
    assert "s3cr3t" not in known + done.stdout + done.stderr

    project.env["TOKEN"] = "rotated"
    project.release()
    project.await_empty_queue()
    assert project.reconcile() == {}
    assert (project.here / "got").read_text() == "S3CR3T\n"
    assert holders() == []
    lacking = project.status()["lacking"]
    assert lacking["state"] == "waiting"
    assert "ABSENT" in lacking["reason"]
