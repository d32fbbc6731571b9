import csv

import pytest

import reconciler
from tests.support import passes
from tests.support.project import HOLD, eventually

WRITE = """
    case $MATRIX_CASE in
    good) echo '{"loss": 0.25, "val": {"acc": 0.9}}' ;;
    best) echo '{"loss": 0.125, "note": "=A1"}' ;;
    nan) echo '{"loss": NaN}' ;;
    broken) echo '{"loss": ' ;;
    huge) printf '{"loss": 0, "pad": "%01048576d"}' 0 ;;
    pipe) rm m.json; mkfifo m.json ;;
    missing) rm m.json ;;
    zeros) truncate --size 100G m.json ;;
    esac >m.json
"""


@pytest.mark.long
def test_every_kind_of_file_is_shown_and_fails_nothing(project):
    matrix = {"case": ["nan", "missing", "good", "broken", "huge", "pipe", "zeros", "best"]}
    project.job("fit", WRITE, matrix=matrix)
    project.job("own", 'echo "{\\"n\\": $SLURM_ARRAY_TASK_ID}" | tee m.json > m.$SLURM_ARRAY_TASK_ID.json', array="1-2")
    project.finish()
    assert "None of these jobs has `metrics`" in project.run("results", expect=1).stderr

    project.job("fit", WRITE, matrix=matrix, metrics="m.json")
    assert project.plan() == {}
    jobs = project.json("results", "--sort", "loss")["jobs"]
    assert [(job["matrix"]["case"], job["metrics"], job["problem"]) for job in jobs] == [
        ("best", {"loss": 0.125, "note": "=A1"}, None),
        ("good", {"loss": 0.25, "val": {"acc": 0.9}}, None),
        ("nan", {"loss": "NaN"}, None),
        ("missing", {}, "m.json is not there"),
        ("broken", {}, "m.json is not JSON: expecting value at line 2, column 1"),
        ("huge", {}, "m.json is larger than the limit of 1 MiB"),
        ("pipe", {}, "m.json is not a file that you can read"),
        ("zeros", {}, "m.json is not UTF-8 text"),
    ]
    assert {job["state"] for job in jobs} == {"succeeded"}
    assert project.run("results", "--sort", "-loss").stdout.splitlines()[1].split()[0] == "fit.case=good"
    assert "| fit.case=nan | succeeded | nan | NaN |" in project.run("results", "--format", "markdown").stdout
    (row,) = csv.DictReader(project.run("results", "fit.case=best", "--format", "csv").stdout.splitlines())
    assert (row["job"], row["case"], row["loss"]) == ("fit.case=best", "best", "0.125")
    assert '"cells":["best",0.125' in project.run("report", "--out", "-").stdout

    def own(path):
        manifest = project.folder / "jobs/own.yaml"
        manifest.write_text(f"{manifest.read_text().partition('metrics:')[0]}metrics: {path}\n")
        with reconciler.load(project.folder) as loaded:
            return reconciler.results(loaded, "own", sort="-n")["jobs"]

    assert [(job["name"], job["metrics"]) for job in own("m.%a.json")] == [("own[2]", {"n": 2}), ("own[1]", {"n": 1})]
    assert all("written by other jobs too" in job["problem"] and not job["metrics"] for job in own("m.json"))


@pytest.mark.slow
def test_a_running_job_shows_its_own_values_and_a_queued_one_not_those_of_the_last(project):
    keys = {"workdir": str(project.here), "metrics": "m.json"}
    project.job("fit", f"echo '{{\"step\": 1}}' > m.json\n{HOLD}", **keys)
    project.reconcile()
    (job,) = eventually(lambda: [job for job in project.json("results")["jobs"] if job["metrics"]])
    assert (job["state"], job["metrics"]) == ("running", {"step": 1})

    project.job("fit", "true", sbatch={"begin": "now+1hour"}, **keys)
    project.reconcile()
    (job,) = project.json("results")["jobs"]
    assert (job["state"], job["metrics"], job["problem"]) == ("queued", {}, None)


@pytest.mark.slow
def test_values_that_a_job_did_not_write_are_not_shown_as_its_own(project):
    def problems():
        passes.finish(project)
        jobs = project.json("results")["jobs"]
        assert all(bool(job["metrics"]) != bool(job["problem"]) for job in jobs)
        return {job["name"]: job["problem"] for job in jobs}

    project.write("m.json", '{"loss": 0}')
    project.job("ships", "exit 1", files=["m.json"], metrics="m.json")
    project.job("reproduces", "printf '{\"loss\": 0}' > m.json", files=["m.json"], metrics="m.json")
    keys = {"workdir": str(project.here), "metrics": "m.json"}
    project.job("fit", first := "echo '{\"loss\": 1}' > m.json; sleep 1", **keys)
    assert problems() == {"fit": None, "reproduces": None, "ships": "m.json is the same as the copy that `files` ships"}
    project.job("fit", "true", **keys)
    assert problems()["fit"] == "m.json is older than this run"
    project.job("fit", "echo '{\"loss\": 3}' > m.json", **keys)
    assert problems()["fit"] is None
    project.job("fit", first, **keys)
    assert problems()["fit"] == "m.json was written by attempt 3, which is of another version"
