"""The sandbox is a real cluster, is private, and leaves nothing behind."""

import contextlib
import os
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from typer.testing import CliRunner

from reconciler.cli.sandbox import app
from reconciler.errors import Permanent
from reconciler.sandbox import Sandbox
from reconciler.sandbox.processes import wait_until


def eventually(condition):
    assert wait_until(condition, seconds=90, every=0.2)


def submit(sandbox, *options, work="sleep 600"):
    done = sandbox.run("sbatch", "--parsable", *options, f"--wrap={work}")
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def show(sandbox, job, field="State"):
    return sandbox.run("squeue", "-h", "--states=all", f"--jobs={job}", f"--Format={field}").stdout.strip()


def ssh(sandbox, command, alias="sandbox"):
    argv = ["ssh", "-F", sandbox.ssh_config, "-o", "BatchMode=yes", alias, command]
    return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True).stdout


def is_alive(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def listeners(pid):
    """The TCP addresses, in the kernel's spelling, at which a process listens."""
    sockets = set()
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            sockets.add(str(descriptor.readlink()))
    rows = [row.split() for table in Path("/proc/net").glob("tcp*") for row in table.read_text().splitlines()]
    return {row[1].partition(":")[0] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets}


def test_a_job_sent_over_ssh_runs_on_both_nodes_and_shows_in_accounting_and_rest(slurm):
    work = "srun printenv SLURMD_NODENAME | sort; id -un"
    job = ssh(slurm, f"sbatch --parsable --nodes=2 --gpus-per-node=h100:2 --wrap='{work}'").strip()

    eventually(lambda: "COMPLETED" in slurm.run("sacct", "-X", f"--jobs={job}").stdout)
    assert (slurm.home / f"slurm-{job}.out").read_text().split() == ["n1", "n2", slurm.user]
    assert slurm.user != "root"
    with httpx.Client(base_url=slurm.rest_url, trust_env=False, timeout=60) as rest:

        def get(path, token):
            return rest.get(path, headers={"X-SLURM-USER-NAME": slurm.user, "X-SLURM-USER-TOKEN": token})

        paths = get("/openapi/v3", slurm.token()).json()["paths"]
        jobs = max(path for path in paths if re.fullmatch(r"/slurm/[^/]+/jobs/?", path))
        assert int(job) in [each["job_id"] for each in get(jobs, slurm.token()).json()["jobs"]]
        assert [reply for reply in (get(jobs, "wrong"), get(jobs, ""), rest.get(jobs)) if "job_id" in reply.text] == []


def test_it_is_closed_to_other_machines_and_other_users(slurm):
    for name in ("slurmctld", "n1", "n2", "sshd", "mariadb", "slurmdbd", "slurmrestd"):
        assert listeners(slurm.pid(name)) == {"0100007F"}, name
    closed = ["private", "shared", "home", "slurmdbd.conf"]
    assert [name for name in closed if (slurm.folder / name).stat().st_mode & 0o007] == []
    if os.geteuid() != 0:
        return  # Only root can act as someone else.

    def stranger(*argv):
        nobody = {"user": 65534, "group": 65534, "extra_groups": []}
        return subprocess.run(argv, env=slurm.env | {"PATH": os.defpath}, cwd="/", capture_output=True, **nobody)

    socket_option = f"--socket={slurm.folder}/shared/munge.socket"
    assert slurm.run("munge", "--no-input", socket_option).returncode == 0
    assert stranger("munge", "--no-input", socket_option).returncode != 0
    assert stranger("sbatch", "--wrap=true").returncode != 0
    for secret in (slurm.ssh_key, "private/munge.key", "private/jwt.key", "private/database.sql", "slurmdbd.conf"):
        assert b"Permission denied" in stranger("cat", slurm.folder / secret).stderr
        assert "Permission denied" in slurm.run("cat", slurm.folder / secret).stderr
    assert slurm.run("scontrol", "update", "PartitionName=parked", "State=DOWN").returncode != 0


@pytest.mark.long
def test_preemption_follows_the_partition_and_spares_the_neighbours(new_sandbox):
    sandbox = new_sandbox(ssh=False)
    partitions = ["spot", "spot", "grace", "batch"]
    neighbour, spot, grace, batch = (submit(sandbox, "--nodelist=n1", f"--partition={name}") for name in partitions)
    array = submit(sandbox, "--nodelist=n1", "--partition=spot", "--array=0-1")
    parked = submit(sandbox, "--partition=parked")
    eventually(lambda: len(sandbox.run("squeue", "-h", "--states=RUNNING").stdout.splitlines()) == 6)

    for job in (spot, f"{array}_0", grace, batch):
        sandbox.preempt(job)

    assert [show(sandbox, job) for job in (spot, f"{array}_0", grace)] == ["PREEMPTED"] * 3
    eventually(lambda: (show(sandbox, batch), show(sandbox, batch, "RestartCnt")) == ("RUNNING", "1"))
    assert [show(sandbox, job) for job in (neighbour, f"{array}_1", parked)] == ["RUNNING", "RUNNING", "PENDING"]
    with pytest.raises(Permanent, match="not running"):
        sandbox.preempt(parked)


@pytest.mark.long
def test_preemption_outwaits_a_node_that_is_slow_to_signal(new_sandbox):
    sandbox = new_sandbox(ssh=False)
    job = submit(sandbox, "--nodelist=n1", "--partition=grace", work="touch started; sleep 600")
    eventually((sandbox.home / "started").exists)
    os.kill(sandbox.pid("n1"), signal.SIGSTOP)
    with ThreadPoolExecutor() as pool:
        preempting = pool.submit(sandbox.preempt, job)
        eventually(lambda: show(sandbox, job) != "RUNNING")
        wait_until(preempting.done, seconds=1)
        os.kill(sandbox.pid("n1"), signal.SIGCONT)
        preempting.result()
    assert show(sandbox, job) == "PREEMPTED"


def test_the_controller_restarts_with_or_without_its_state(new_sandbox):
    sandbox = new_sandbox(ssh=False)
    first = submit(sandbox, "--partition=parked")
    os.kill(sandbox.pid("slurmctld"), signal.SIGSTOP)

    attached = Sandbox.attach(sandbox.folder)
    attached.stop("slurmctld")
    attached.start("slurmctld")
    assert show(sandbox, first) == "PENDING"

    sandbox.start("slurmctld", lose_state=True)
    assert submit(sandbox, work="true") == first
    eventually(lambda: show(sandbox, first) == "COMPLETED")


def test_a_site_can_be_imitated(new_sandbox):
    plugin = """
        function slurm_job_submit() slurm.log_user("Closed for the holidays") return slurm.ERROR end
        function slurm_job_modify() return slurm.SUCCESS end
    """
    sandbox = new_sandbox(shell="tcsh", settings={"JobSubmitPlugins": "lua"}, files={"job_submit.lua": plugin})
    assert "Closed for the holidays" in sandbox.run("sbatch", "--wrap=true").stderr
    assert ssh(sandbox, "echo $?tcsh $HOME").split() == ["1", str(sandbox.home)]

    second = sandbox.add_sshd("SetEnv SITE=second", "MaxSessions 1", shell="fish")
    assert ssh(sandbox, "echo $SITE (count $version); sinfo -h -p spot -o %D", second.name).split() == [
        "second",
        "1",
        "2",
    ]


def test_down_ends_everything_even_with_broken_daemons_and_spares_a_neighbour(new_sandbox):
    with ThreadPoolExecutor() as pool:
        sandbox, neighbour = pool.map(lambda _: new_sandbox(), range(2))
    submit(sandbox, work="trap '' TERM; (setsid sleep 600 & echo $! >pids); echo $$ $PPID >>pids; touch up; sleep 600")
    eventually((sandbox.home / "up").exists)
    pids = (sandbox.home / "pids").read_text().split()
    pids += ssh(sandbox, "setsid sleep 600 >/dev/null 2>&1 & echo $!").split()
    pids += [sandbox.pid(name) for name in ("munged", "slurmctld", "n1", "n2", "sshd")]
    os.kill(sandbox.pid("slurmctld"), signal.SIGSTOP)
    os.kill(sandbox.pid("n1"), signal.SIGKILL)

    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env=os.environ | sandbox.env) as users_shell:
        sandbox.down()
        assert users_shell.poll() is None

    assert [pid for pid in pids if is_alive(pid)] == []
    assert not sandbox.folder.exists()
    with socket.socket() as freed:
        freed.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        freed.bind(("127.0.0.1", sandbox.ssh_port))
    assert "UP" in ssh(neighbour, "scontrol ping")


def test_a_killed_test_run_leaves_no_sandbox(tmp_path):
    (tmp_path / "test_killed.py").write_text(
        "import os, pathlib\n"
        "def test(new_sandbox):\n"
        "    sandbox = new_sandbox(ssh=False)\n"
        "    pathlib.Path('left').write_text(f'{sandbox.folder} {sandbox.pid(\"slurmctld\")}')\n"
        "    os.kill(os.getpid(), 9)\n"
    )
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[3])}
    subprocess.run([sys.executable, "-m", "pytest", "-p", "tests.conftest"], cwd=tmp_path, env=env, capture_output=True)

    folder, pid = (tmp_path / "left").read_text().split()
    eventually(lambda: not is_alive(pid) and not Path(folder).parent.exists())


def test_the_commands(new_sandbox):
    running = new_sandbox(ssh=False)
    folder = running.folder.with_name("by-command")

    def command(*argv):
        return CliRunner().invoke(app, argv, env={"RECONCILER_SANDBOX": str(folder)}, catch_exceptions=False)

    instructions = command("up", "--set", "MinJobAge=77").stdout
    shown = subprocess.run(["sh", "-ec", f"{instructions}\nscontrol show config"], capture_output=True, text=True)
    assert "= 77 sec" in shown.stdout
    with pytest.raises(Permanent, match="already"):
        command("up")

    job = submit(running, "--partition=spot")
    eventually(lambda: show(running, job) == "RUNNING")
    command("preempt", job, "--folder", str(running.folder))
    assert show(running, job) == "PREEMPTED"

    assert [command("down").exit_code, command("down").exit_code] == [0, 0]
    assert not folder.exists()


def test_bad_input_is_refused_by_its_cause_and_loses_nothing(new_sandbox, tmp_path_factory):
    folder = tmp_path_factory.mktemp("s")
    (folder / "thesis.tex").touch()
    with pytest.raises(Permanent, match=r"not empty|at most"):
        Sandbox.up(folder)
    with pytest.raises(Permanent, match="no sandbox"):
        Sandbox.attach(folder)
    with pytest.raises(Permanent, match="at most"):
        Sandbox.up(folder / "a space")
    assert [path.name for path in folder.iterdir()] == ["thesis.tex"]

    for options, cause in [
        ({"settings": {"NoSuchKey": 1}}, "NoSuchKey"),
        ({"shell": "no-such-shell"}, "lacks no-such-shell"),
        ({"account": "no-such-user"}, "no account"),
        ({"account": "nobody"}, "shares its group|Only root"),
    ]:
        with pytest.raises(Permanent, match=cause):
            new_sandbox(**options)
