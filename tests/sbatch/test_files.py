"""A script's input, logs and own file are where sbatch would have them."""

import re

import pytest

from tests.support import passes

SPEAKS = "#!/bin/bash\n#SBATCH --nodelist=n1 {}\ncat; echo out; echo err >&2\n"
PATTERNS = {
    "fields": "--output=id-%j.id-%J.id-%A.%a.%N.%n.%s.%t.%u.%x.%%",
    "widths": "--job-name=12 --output=id-%9j.%3n.%2t.%12a.%5x.%9u.%7s --error=%%j",
    "array": "--array=1,12 --output=id-%A.%3a.id-%j --error=e%a",
    "escaped": r"--output='a\\%j'",
    "nowhere": "--output=none --error=e",
    "error-only": "--error=e",
    "folder": "--output=logs/%x/o --error=logs/%%/e",
    "input": "--input=in.%x",
    "inputs": "--array=1-2 --input=in.%a",
    "truncated": "--output=old",
    "appended": "--output=old --open-mode=append",
}
SELF_EXEC = '#!/bin/bash\nif [ "${1-}" = worker ]; then echo worker; exit 0; fi\nsrun --export=ALL "$0" worker\n'


@pytest.mark.long
def test_every_pattern_names_the_same_file(compare, project):
    files = {name: f"{name}\n" for name in ("in.input", "in.1", "in.2")}
    for name, options in PATTERNS.items():
        compare.add(name, SPEAKS.format(options), folders=["logs/folder", "logs/%"], files=files)
    compare.add("self-exec", SELF_EXEC)
    for name in ("truncated", "appended"):
        for side in ("sbatch", "reconciler"):
            folder = compare.folder(name, side)
            project.slurm.run("bash", "-c", f"mkdir -p {folder} && echo before > {folder}/old")
    results = compare.run()
    assert results["input"].files["slurm-ID.out"] == "in.input\nout\nerr\n"
    assert results["self-exec"].files == {"slurm-ID.out": "worker\n"}
    assert results["appended"].files["old"].startswith("before")
    for name in ("fields", "widths", "escaped", "folder", "array[12]"):
        assert project.run("logs", name).stdout.startswith("out\n"), name


@pytest.mark.long
def test_what_sbatch_needs_beforehand_is_made_or_shipped(project):
    project.write("list.txt", "a\n")
    headers = {
        "shipped": "--input=list.txt",
        "named": "--job-name=train --output=logs/%x/%u/%j.out",
        "by-id": "--output=logs/%j/%N/out",
        "by-index": "--array=3 --output=logs/%a/out",
        "missing": "--input=other.txt",
    }
    for name, options in headers.items():
        project.write(f"{name}.sbatch", f"#!/bin/bash\n#SBATCH {options}\ncat; echo hello\n")
        project.job(name, None, script=f"{name}.sbatch", files=["list.txt"])
    project.write("self.sbatch", SELF_EXEC)
    project.write("jobs/converted.yaml", project.run("convert", "self.sbatch").stdout)

    assert passes.finish(project) == dict.fromkeys([*headers, "self"], "succeeded") | {"missing": "failed"}
    assert project.run("logs", "shipped").stdout == "a\nhello\n"
    assert project.run("logs", "self").stdout == "worker\n"
    assert {project.run("logs", name).stdout for name in ("named", "by-id", "by-index[3]")} == {"hello\n"}
    assert re.search(r"other.txt, cannot be read", project.run("logs", "missing").stdout)


def test_a_run_says_which_command_ended_it(project):
    project.write("rc.sh", "[ -f /no/such/extras ] && . /no/such/extras\n")
    project.job("head", "first=$(seq 1 1000000 | head -1)\necho $first")
    project.job("setup", files="rc.sh", setup="source ./rc.sh")
    project.job("function", "check() { grep -q x /dev/null; }\ncheck", srun=True)
    project.job("pipe", "false | cat")
    project.job("quiet", "x=$(false; true); false || true; (set +e; false; true); set +e; false; exit 3")
    assert set(passes.finish(project).values()) == {"failed"}
    said = {
        name: project.run("logs", "--stderr", name).stdout for name in ("head", "setup", "function", "pipe", "quiet")
    }
    assert "`first=$(seq 1 1000000 | head -1)` gave exit code 141" in said["head"]
    assert "`source ./rc.sh` gave exit code 1" in said["setup"]
    assert "`grep -q x /dev/null` gave exit code 1" in said["function"]
    assert "the pipeline that ends in `cat` (1 0)" in said["pipe"]
    assert said["quiet"] == ""


def test_a_script_that_asks_slurm_for_its_own_path_is_warned(project):
    asks = "me=$(scontrol show job $SLURM_JOB_ID | sed -n 's/^ *Command=//p')"
    project.write("job.sbatch", f"#!/bin/bash\n# Command=\nscontrol show hostnames\n{asks}\n")
    project.job("job", None, script="job.sbatch")
    done = project.run("validate")
    assert re.findall(r"job.sbatch:(\d+)", done.stdout + done.stderr) == ["4"]
