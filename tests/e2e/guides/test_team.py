"""docs/guides/team.md, behind a login that wants a one-time code. The team's remote lies on the cluster's disk."""

import pytest

from tests.support.controller import Controlled, unpack_reconciler
from tests.support.gate import CODE, Gate
from tests.support.link import LOOPBACK
from tests.support.project import eventually
from tests.support.web import Receiver

pytestmark = pytest.mark.slow


@pytest.fixture
def gate(slurm):
    with Gate(slurm.ssh_port) as started:
        yield started


@pytest.fixture
def chat():
    with Receiver() as started:
        yield started


@pytest.fixture
def guide(open_guide, slurm, home, gate, chat):
    """Its login node is `guarded`. The alias `sandbox` asks for no code, and stands for the git service."""
    remote = slurm.home / f"{home.name}.git"
    slurm.run("git", "init", "--quiet", "--bare", "--initial-branch=main", remote).check_returncode()
    replacements = {
        "login.example.org": "guarded",
        "User me": f"User {slurm.user}",
        "~/.ssh": home / ".ssh",
        "https://chat.example.org": chat.url,
        "git@github.com:lab/vision.git --every 10m": f"{remote} --every 5s --command {unpack_reconciler(slurm)}",
        "sleep 120": f"until [ -e {remote}.go ]; do sleep 0.2; done",
    }
    opened = open_guide("team.md", replacements)
    (home / "gate_key").write_text(gate.known_host)
    with (home / ".ssh/config").open("a") as config:
        config.write(slurm.ssh_config.read_text().replace("Host sandbox\n", "Host guarded\nProxyJump gate\n"))
        config.write(f"Host gate\nHostName {LOOPBACK}\nPort {gate.port}\nUserKnownHostsFile {home}/gate_key\n")
    opened.add_command("phone", "sh", "-c", f"echo {CODE}")
    opened.run(f"git clone sandbox:{remote} . && git symbolic-ref HEAD refs/heads/main")
    opened.remote = remote
    yield opened
    opened.run("ssh -O exit guarded || true")


def test_after_one_login_a_merge_arrives_and_a_preempted_job_returns(guide, slurm, home, gate, chat):
    project, owners = guide.project, guide.folder

    def heard():
        return [(message.get("job"), message["event"]) for message in chat.messages]

    project.env |= {"SSH_ASKPASS": str(home / "bin/phone"), "SSH_ASKPASS_REQUIRE": "force"}
    guide.follow("Log in once a day")
    del project.env["SSH_ASKPASS"], project.env["SSH_ASKPASS_REQUIRE"]
    guide.follow("Start the project", "Install the controller")
    eventually(lambda: ("hello", "succeeded") in heard())
    guide.follow("Check that it works")

    guide.run(f"git clone sandbox:{guide.remote} {home}/colleague")
    guide.folder = home / "colleague"
    guide.follow("Propose a job", "Merge it")
    running = ("squeue", "-h", "--name=evaluate", "--states=RUNNING", "-o", "%i")
    slurm.preempt(eventually(lambda: slurm.run(*running).stdout.strip()))
    eventually(lambda: ("evaluate", "preempted") in heard())
    guide.remote.with_suffix(".git.go").touch()
    eventually(lambda: ("evaluate", "succeeded") in heard())

    guide.folder = owners
    guide.follow("See what ran", "Try something on your own", "Stop the controller")
    assert not guide.unread and gate.logins == 1
    assert heard() == [("hello", "succeeded"), ("evaluate", "preempted"), ("evaluate", "succeeded")]
    assert not Controlled(project).jobs()
