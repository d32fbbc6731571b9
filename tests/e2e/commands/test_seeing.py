"""status, logs, shell and fetch."""

import io
import os
import re
import signal
import tarfile

import pytest

from reconciler.commands.fetch import unpack
from reconciler.errors import Permanent
from tests.support.project import HOLD, eventually


def test_status_folds_explains_and_flags(project, cli, on_terminal):
    project.job("sweep", matrix={"n": list(range(8))}, partition="parked")
    project.job("tasks", "exit $((SLURM_ARRAY_TASK_ID == 2))", array="0-3")
    project.job("broken", "printf 'no \\033[2Jdata\\n' >&2; exit 7")
    project.job("after", needs=["broken"])
    project.job("endless", time="30-00:00:00")
    project.job("train", HOLD, time="1h", on_change="keep")
    cli("reconcile")
    train = project.await_start("train")
    eventually(lambda: list(project.queue("RUNNING,COMPLETING")) == [train] and project.starts("tasks.3"))
    cli("reconcile")
    assert project.slurm.run("scontrol", "update", f"JobId={train}", "TimeLimit=30", admin=True).returncode == 0
    project.job("train", f"true; {HOLD}", time="1h", on_change="keep")

    eventually(lambda: cli.status()["endless"]["stuck"], every=1)
    text = cli("status").stdout
    for row in (
        r"sweep \(8 points\) +8 queued .*its partition is down",
        r"tasks +1 failed, 3 succeeded .*\[2\]: failed with exit code 1",
        r"after +blocked .*it needs broken",
        r"endless +queued .*can never start",
        rf"train +running +1 +{train} .*on n.*outdated.*; edited by hand: .*1:00:00 → .*30:00",
        r"  │ no \\x1b\[2Jdata",
    ):
        assert re.search(f"(?m)^{row}", text), row
    assert cli("status", "sweep").stdout.count("sweep.n=") == 8
    assert "| sweep \\(8 points\\) |" in cli("status", "--format", "markdown").stdout
    cli.refuses("Did you mean train", "status", "trian")

    _, narrow = on_terminal("status", columns=40, NO_COLOR="1")
    assert "sweep (8 points)" in narrow and train in narrow and not re.search(r"\x1b\[[0-9;]*3[0-8]", narrow)
    project.release()
    stop = {"until": b"4 succeeded", "then": lambda process, _: process.send_signal(signal.SIGINT)}
    code, watched = on_terminal("status", "--watch", "--interval", "0.5", **stop)
    assert code == 0 and "\x1b[32m" in watched and "\x1b[2J" not in watched


@pytest.mark.long
def test_following_a_log_waits_crosses_attempts_and_ends(project, cli):
    work = 'echo "try $RECONCILER_ATTEMPT"; echo oops >&2; [ "$RECONCILER_ATTEMPT" = 2 ]'
    project.job("train", f"{work}; {HOLD}; printf 'the \\377end'", retries={"failed": 1})
    cli.refuses("not been submitted", "logs", "train")
    with project.start("logs", "-f", "train", text=False) as follower:
        try:
            assert b"Waiting" in follower.stderr.readline()
            cli("reconcile")
            assert follower.stdout.readline() == b"try 1\n"
            project.await_empty_queue()
            assert cli.actions("reconcile") == {"train": "resubmit"}
            assert follower.stdout.readline() == b"try 2\n"
            project.release()
            assert (follower.stdout.read(), follower.wait()) == (b"the \xffend", 0)
        finally:
            follower.kill()

    assert cli("logs", "train", "--attempt", 1, "-f").stdout == "try 1\n"
    assert cli("logs", "train", "--stderr").stdout == "oops\n"
    cli.refuses("no attempt 3", "logs", "train", "--attempt", 3)
    cli.refuses("no index", "logs", "train", "--index", 0)
    project.remove("train")
    assert cli("logs", "train", "-f", "-n", 1).stdout_bytes == b"the \xffend"
    project.write("jobs/typo.yaml", "run: [")
    assert cli("logs", "train", "--attempt", 1).stdout == "try 1\n"


def test_logs_of_a_sweep_and_by_id_and_all_views_while_a_manifest_is_broken(project, cli):
    work = 'echo "out $MATRIX_S"; printf "no data" >&2; [ "$MATRIX_S" = A ] || kill -SEGV $$'
    project.job("call", work, matrix={"s": list("ABC")})
    project.job("later", matrix={"s": ["B"]}, sbatch={"begin": "now+2hours"})
    cli("reconcile")
    with project.start("logs", "-f", "call") as follower:
        out, err = follower.communicate()
    assert sorted(out.splitlines()) == [f"call.s={s}: out {s}" for s in "ABC"] and err.count(": no data\n") == 3

    text = cli("status", "--state", "failed,queued").stdout
    assert text.count("killed by SIGSEGV") == 2 and text.count("no data") == 1 and "s=A" not in text
    assert re.search(r"later.s=B +queued .*it starts at \d{4}-", text)
    (task,) = project.starts("call.s=B")
    for slurm_id in (task, cli.status()["call.s=B"]["slurm_id"]):
        said = cli("logs", slurm_id)
        assert (said.stdout, said.stderr) == ("out B\n", "This is attempt 1 of call.s=B.\nno data")
    said = cli("logs", "s=B", "--stdout", "--stderr")
    assert said.stdout == "call.s=B: out B\ncall.s=B: no data\n" and "later.s=B has not started" in said.stderr
    assert cli("logs", "--state", "failed", "--stderr", "-n", 1).stdout == "call.s=B: no data\ncall.s=C: no data\n"
    cli.refuses("no attempt with the Slurm id", "logs", 99_999_999)
    cli.refuses("No job matches", "logs", "call", "--state", "running")
    cli.refuses("Whose logs", "logs")

    states = {name: job["state"] for name, job in cli.status().items()}
    project.write("jobs/call.yaml", "run: [")
    shown = cli.json("status", expect=1)
    assert {job["name"]: job["state"] for job in shown["jobs"]} == states
    assert [fault["file"] for fault in shown["diagnostics"]] == ["jobs/call.yaml"]
    for said in (cli("status", expect=1), cli("history"), cli("report", "--out", "-", expect=1)):
        assert "call.s=C" in said.stdout and "jobs/call.yaml:" in said.stderr
    assert cli("logs", "call", "--state", "succeeded").stdout == "out A\n"
    cli.refuses(r"(?s)no job cal\..*cannot be read.*not valid YAML", "status", "cal")
    cli.refuses("not valid YAML", "reconcile")


def test_a_log_that_is_started_anew_is_shown_from_its_start(project, cli):
    project.job("train", f"echo one; {HOLD}; echo longer than before > own.log", sbatch={"output": "own.log"})
    cli("reconcile")
    with project.start("logs", "-f", "train") as follower:
        assert follower.stdout.readline() == "one\n"
        project.release()
        assert follower.stdout.read() == "longer than before\n"


def test_a_shell_is_inside_the_allocation(project, cli, on_terminal):
    project.job("train", f"printf '\\033[31mred\\033[2J'; {HOLD}", array="3-4")
    project.job("later", partition="parked")
    cli("reconcile")
    task = project.await_start("train.3")
    project.await_start("train.4")
    cli.refuses("queued, not running", "shell", "later")
    cli.refuses("indices are 3-4", "shell", "train")

    command = ["sh", "-c", 'echo "$SLURM_JOB_ID $RECONCILER_JOB $PWD $0"; exit 2', "a 'b' $c"]
    said = project.run("shell", "train", "--index", 3, "--", *command, expect=2).stdout
    assert said == f"{task} train {cli.status()['train']['workdir']} a 'b' $c\n"
    typing = {"then": lambda _, keys: os.write(keys, b"test -t 0 && echo in:$SLURM_JOB_ID; exit\n")}
    code, shown = on_terminal("shell", "train[3]", **typing)
    assert code == 0 and f"in:{task}" in shown
    assert on_terminal("logs", "train[3]") == (0, "\x1b[31mred\\x1b[2J\x1b[0m")
    assert set(project.queue("RUNNING").values()) == {"RUNNING"}


def test_fetch_brings_outputs_and_overwrites_nothing_unasked(project, cli, on_terminal, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    work = "mkdir -p 'my plots/a'; echo $MATRIX_N > 'my plots/a/-x'; head -c 3000000 /dev/urandom > big; ln -s big last"
    project.job("train", work, matrix={"n": [1, 2]}, outputs={"plots": "my plots", "model": "last"})
    project.job("tasks", "echo $SLURM_ARRAY_TASK_ID > $RECONCILER_OUTPUT_R", array="0-1", outputs={"r": "r.%a"})
    project.job("bare", "echo x > note")
    workdir = cli.settle()["train.n=2"]["workdir"]

    code, shown = on_terminal("fetch", "train", "--to", tmp_path / "outputs")
    assert code == 0 and "Fetching" in shown and "2.9 MiB" in shown
    there = tmp_path / "outputs/train.n=2"
    assert sorted(path.name for path in there.iterdir()) == ["last", "my plots"]
    assert (there / "my plots/a/-x").read_text() == "2\n" and not (there / "last").is_symlink()
    with open(f"{workdir}/big", "rb") as original:
        assert (there / "last").read_bytes() == original.read()
    (there / "my plots/a/-x").write_text("mine")
    cli.refuses("here already", "fetch", "train.n=2")
    assert (there / "my plots/a/-x").read_text() == "mine"
    cli("fetch", "train.n=2", "--force")
    assert (there / "my plots/a/-x").read_text() == "2\n"

    cli.refuses("declares no `outputs`", "fetch", "bare")
    assert "gone is not there" in cli("fetch", "bare", ".", "gone", "--to", "all", expect=1).stderr
    project.remove("tasks")
    cli("fetch", "tasks", "--to", "all", "--force")
    assert sorted(path.name for path in (tmp_path / "all").iterdir()) == ["note", "r.0", "r.1"]


@pytest.mark.parametrize("name", ["../out", "model/../../out", "/out", "other"])
def test_an_archive_cannot_write_what_was_not_asked_for(tmp_path, name):
    stream, link = io.BytesIO(), tarfile.TarInfo("model/link")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
    with tarfile.open(fileobj=stream, mode="w") as archive:
        archive.addfile(link)
        archive.addfile(tarfile.TarInfo(name.replace("/out", f"{tmp_path}/out") if name == "/out" else name))
    with pytest.raises(Permanent, match="not asked for"):
        unpack(io.BytesIO(stream.getvalue()), ["model"], tmp_path / "into", lambda done: None)
    assert not list(tmp_path.iterdir())
