"""reconcile --watch, as a process of its own."""

import json
import signal

import httpx
import pytest

from tests.support.link import Proxy
from tests.support.project import HOLD, eventually
from tests.support.web import Receiver


class Watcher:
    def __init__(self, project, log, *args, before=()):
        self.log = log
        with log.open("w") as file:
            command = *before, "reconcile", "--watch", "--format", "json", *args
            self.process = project.start(*command, stdout=file, stderr=file)

    def events(self, name):
        assert self.process.poll() is None, self.log.read_text()
        records = [json.loads(line) for line in self.log.read_text().split("\n")[:-1]]
        return [record for record in records if record["event"] == name]

    def awaits(self, name, times=1):
        return eventually(lambda: self.events(name)[times - 1 :])[0]

    def get(self, path):
        return httpx.get(self.awaits("watching")["listen"] + path, trust_env=False)

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        assert self.process.wait(60) == 0, self.log.read_text()
        assert "Traceback" not in self.log.read_text()


@pytest.fixture
def watch(tmp_path):
    started = []

    def start(project, *args, **options):
        started.append(Watcher(project, tmp_path / f"watch{len(started)}.log", *args, **options))
        return started[-1]

    yield start
    for watcher in started:
        watcher.process.kill()
        watcher.process.wait()
        print(watcher.log.read_text())


def test_it_wakes_on_a_save_and_believes_no_half_saved_tree(project, watch):
    whole = "name: a\nrun: x\npartition: parked\n---\nname: b\nrun: y\npartition: parked\n"
    project.write("jobs/both.yaml", whole)
    project.commit()
    watcher = watch(project, "--interval", "3600")
    watcher.awaits("submit", 2)
    before = project.queue()

    project.write("jobs/both.yaml", whole.partition("---")[0])
    watcher.awaits("settling")
    project.write("jobs/both.yaml", whole)
    watcher.awaits("read", 3)

    lock = project.folder / ".git/index.lock"
    lock.touch()
    project.write("jobs/both.yaml", whole.partition("---")[0])
    assert "Git is in the middle" in watcher.awaits("set_aside")["cause"]
    assert project.queue() == before

    lock.unlink()
    assert watcher.awaits("cancel")["job"] == "b"
    assert len(watcher.events("settling")) >= 2
    assert len(project.queue()) == 1
    watcher.stop(signal.SIGINT)


@pytest.mark.long
def test_it_tends_the_last_valid_set_and_tells_each_event_once(project, watch):
    project.job("train", HOLD, partition="spot", files=["data"])
    project.job("requeued", HOLD)
    project.job("broken", "exit 7")
    project.job("sweep", matrix={"n": list("123456")}, partition="parked")
    project.write("data", "1")
    with Receiver(503) as receiver:
        project.env["RECONCILER_WEBHOOK_URL"] = f"{receiver.url}/hook/s3cr3t"
        watcher = watch(project, "--interval", "1", "--listen", "0")
        watcher.awaits("failed")
        assert watcher.awaits("watching")["listen"].startswith("http://127.0.0.1:")

        project.write("jobs/train.yaml", "run: [")
        project.remove("sweep")
        assert "tending the last valid set" in watcher.awaits("invalid")["message"]
        project.slurm.preempt(project.await_start("train"))
        project.await_start("train", times=2)
        project.slurm.preempt(project.await_start("requeued"))
        project.await_start("requeued", times=2)
        project.release("requeued")
        eventually(lambda: len(receiver.messages) == 4)
        assert watcher.get("/healthz").json()["healthy"]
        metrics = watcher.get("/metrics").text
        assert "reconciler_project_current 0.0" in metrics
        assert 'reconciler_jobs{cluster="main",state="queued"} 6.0' in metrics
        assert len(watcher.events("invalid")) == 1
        watcher.stop()

        project.job("train", HOLD, partition="spot", files=["data"])
        project.release()
        eventually(lambda: "RUNNING" not in project.queue().values())
        again = watch(project, "--interval", "1")
        again.awaits("cancel")
        again.stop()

    assert [(message["job"], message["event"]) for message in receiver.messages] == [
        ("broken", "failed"),
        ("train", "preempted"),
        ("requeued", "preempted"),
        ("requeued", "succeeded"),
        ("train", "succeeded"),
    ]
    assert receiver.messages[0]["text"].startswith(f"{project.name}: broken failed with exit code 7")
    assert "s3cr3t" not in watcher.log.read_text() + again.log.read_text()


def test_an_old_reading_never_undoes_what_another_pass_did(project, watch, tmp_path):
    project.job("a", HOLD, partition="spot")
    watcher = watch(project, "--interval", "1")
    first = project.await_start("a")
    project.write("jobs/broken.yaml", "run: [")
    watcher.awaits("invalid")

    elsewhere = tmp_path / "elsewhere"
    (elsewhere / "jobs").mkdir(parents=True)
    (elsewhere / "reconciler.yaml").write_text((project.folder / "reconciler.yaml").read_text())
    (elsewhere / "jobs/b.yaml").write_text("run: x\npartition: parked")
    project.run("-C", elsewhere, "reconcile", "b")
    [other] = project.queue().keys() - {first}
    project.slurm.preempt(first)
    project.await_start("a", times=2)
    assert other in project.queue()
    watcher.stop()


@pytest.mark.long
def test_it_follows_a_branch_and_outlives_its_link_and_controller(new_project, new_sandbox, watch, request):
    project = new_project(slurm := new_sandbox(), transport="ssh")
    link = Proxy(slurm.ssh_port)
    request.addfinalizer(link.close)
    known_hosts = link.known_hosts(slurm.known_hosts.read_text())
    project.env |= {"RECONCILER_SSH_PORT": str(link.port), "RECONCILER_SSH_KNOWN_HOSTS": known_hosts}
    project.configure(branch="main")
    project.job("a", partition="parked")
    project.commit()
    watcher = watch(project, "--repo", project.folder.as_uri(), "--ref", "main", "--interval", "0.5", "--listen", "0")
    watcher.awaits("status")
    project.job("b", partition="parked")
    project.commit()
    assert watcher.awaits("submit", 2)["job"] == "b"
    assert link.connections == 1

    slurm.stop("sshd")
    link.cut()
    assert watcher.awaits("pass_failed", 3)["retry_in"] > 1
    assert watcher.get("/healthz").status_code == 503
    slurm.stop("slurmctld")
    slurm.start("sshd")
    eventually(lambda: "squeue" in watcher.events("pass_failed")[-1]["message"])
    slurm.start("slurmctld")
    project.remove("a")
    project.commit()
    assert watcher.awaits("cancel")["job"] == "a"

    project.git("reset", "--hard", "HEAD~2")
    assert "does not descend" in watcher.awaits("set_aside")["cause"]
    assert len(project.queue()) == 1
    link.silence()
    watcher.stop()


def test_one_cluster_is_tended_while_another_is_down(new_project, slurm, watch):
    project = new_project(slurm, transport="ssh")
    clusters = {"up": project.cluster(), "down": project.cluster() | {"port": 1}}
    project.configure(clusters=clusters)
    project.job("a", HOLD, partition="spot", cluster="up")
    project.job("b", partition="parked", cluster="down")
    watcher = watch(project, "--interval", "1")
    slurm.preempt(project.await_start("a"))
    project.await_start("a", times=2)
    assert [event["cluster"] for event in watcher.events("unreachable")] == ["down"]
    project.configure(clusters=clusters | {"down": project.cluster()})
    assert watcher.awaits("submit", 2)["job"] == "b"
    watcher.stop()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--repo", "/nowhere"], "cannot be cloned"),
        (["--listen", "x"], "not an address"),
        (["--webhook", "s3cr3t"], "not an http"),
    ],
)
def test_bad_flags_end_it_at_once(project, flags, words):
    said = project.run("reconcile", "--watch", *flags, expect=1).stderr
    assert words in said
    assert "s3cr3t" not in said
