"""`publish`: to a folder, and to a real S3 server from the cluster or through the runner."""

import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from tests.support import passes
from tests.support.project import eventually

KEY, SECRET = "publisher7key", "publisher7secret"
OUTPUTS = {"table": "table", "plots": "plots"}


def make(version, size="1"):
    plot = f"mkdir -p plots/a; echo {version} > plots/a/{version}"
    return f"echo {version} > table; {plot}; truncate -s {size} plots/big"


def test_a_folder_is_kept_equal_to_the_current_version(project):
    results = project.here / "results"
    targets = {"table": f"{results}/${{{{ project }}}}/table", "plots": f"{results}/plots"}

    def publish(version):
        project.job("make", make(version), outputs=OUTPUTS, publish=targets)
        passes.finish(project)
        passes.reconcile(project)
        return (results / project.name / "table").read_text(), os.listdir(results / "plots/a")

    assert project.slurm.run("mkdir", "-p", results / "plots/a/mine").returncode == 0
    assert publish("v1") == ("v1\n", ["mine"])
    job = passes.status(project)["make"]
    assert (job["state"], "were not published from here" in job["reason"]) == ("succeeded", True)
    shutil.rmtree(results / "plots")
    assert [publish(version) for version in ("v1", "v2", "v1")] == [(f"{v}\n", [v]) for v in ("v1", "v2", "v1")]
    assert len(project.starts("make")) == 2

    (results / project.name / "table").unlink()
    assert "1 output to publish" in project.run("apply", input="n\n", expect=1).stdout
    assert [copy["output"] for copy in project.json("reconcile")["publish"] if copy["done"]] == ["table"]
    project.remove("make")
    passes.reconcile(project)
    assert sorted(os.listdir(results)) == sorted([project.name, "plots"])


@pytest.mark.slow
@pytest.mark.site
def test_gc_deletes_what_was_published_only_when_told_to(project):
    def on_cluster(command):
        return project.slurm.run("bash", "-ec", f"cd {project.here}/results; {command}").stdout.split()

    def offered(*flags):
        items = project.json("gc", "--yes", *flags)["items"]
        return sorted(Path(item["path"]).name for item in items if "/results/" in item["path"])

    names = "kept", "dropped", "edited", "read"
    for name in names:
        project.job(name, make("v1"), outputs=OUTPUTS, publish={"plots": f"{project.here}/results/{name}"})
    passes.finish(project)
    passes.reconcile(project)
    on_cluster("sleep 1; touch edited/mine; mkdir .publishing.1000.killed .publishing.$(date +%s).busy")
    for name in names[1:]:
        project.remove(name)
    project.job("reader", inputs={"x": f"{project.here}/results/read/big"}, partition="parked")
    assert offered() == [".publishing.1000.killed"]
    assert offered("--published") == ["dropped"]
    on_cluster("mkdir dropped; touch -d 2020-01-01 dropped")
    assert offered("--published") == []
    assert on_cluster("ls") == sorted(names)


@pytest.mark.slow
def test_each_index_has_a_target_which_follows_the_output_that_is_named(project):
    outputs = {name: f"{name}.%a" for name in "ab"}
    work = "n=$SLURM_ARRAY_TASK_ID; echo a$n > a.$n; echo b$n > b.$n"
    for name in "ab":
        project.job("make", work, array="1-2", outputs=outputs, publish={name: f"{project.here}/result.%a"})
        passes.finish(project)
        passes.reconcile(project)
        assert [(project.here / f"result.{index}").read_text() for index in (1, 2)] == [f"{name}1\n", f"{name}2\n"]
    assert len(project.starts("make.1")) == 1


class Store:
    """MinIO on loopback."""

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
            self.address, self.console = (f"127.0.0.1:{each.getsockname()[1]}" for each in (one, other))
        self.folder = folder
        self.secrets = {"AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET}
        self.secrets |= {"AWS_ENDPOINT_URL": f"http://{self.address}", "AWS_EC2_METADATA_DISABLED": "true"}

    def start(self):
        quiet = {"MINIO_UPDATE": "off", "MINIO_CALLHOME_ENABLE": "off", "MINIO_BROWSER": "off"}
        env = {"HOME": str(self.folder), "MINIO_ROOT_USER": KEY, "MINIO_ROOT_PASSWORD": SECRET, **quiet}
        addresses = "--address", self.address, "--console-address", self.console
        command = [shutil.which("minio"), "server", "--quiet", *addresses, self.folder / "data"]
        self.server = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        eventually(lambda: self.rclone("mkdir", "").returncode == 0)

    def stop(self):
        self.server.kill()
        self.server.wait()

    def rclone(self, verb, path, *flags):
        remote = f":s3,provider=Minio,endpoint='http://{self.address}',access_key_id={KEY},secret_access_key={SECRET}"
        command = ["rclone", "-q", "--retries=1", "--low-level-retries=1", verb, f"{remote}:results/{path}", *flags]
        return subprocess.run(command, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True)

    def objects(self):
        return sorted(self.rclone("lsf", "", "-R", "--files-only", "--format=ps").stdout.split())

    def is_receiving(self):
        return any((self.folder / "data/.minio.sys/multipart").rglob("part.*"))


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path)
    store.start()
    yield store
    store.stop()
    shutil.rmtree(tmp_path / "data")


@pytest.mark.tools
@pytest.mark.timeout(900)
@pytest.mark.parametrize("origin", ["cluster", "runner"])
def test_object_storage(project, store, origin):
    def declare(*version):
        targets = {name: f"s3://results/run-1/{name}" for name in OUTPUTS}
        project.job(
            "make", make(*version), outputs=OUTPUTS, publish=targets, publish_from=origin, secrets=[*store.secrets]
        )

    def holds(version, size):
        files = [f"run-1/plots/a/{version};3", f"run-1/plots/big;{size}", "run-1/table;3"]
        return store.objects() == files and store.rclone("cat", "run-1/table").stdout == f"{version}\n"

    if origin == "cluster":
        project.configure(cluster={"login_setup": f"PATH=$PATH:{Path(shutil.which('rclone')).parent}"})
    project.env |= store.secrets | {"AWS_SECRET_ACCESS_KEY": "mistyped7secret"}
    declare("v1")
    said = [project.run("reconcile", "--wait", "--interval", "0.5").stdout]
    assert "not published" in project.status()["make"]["reason"]
    project.env |= store.secrets
    said.append(project.run("reconcile").stdout)
    assert holds("v1", 1)

    declare("v2", "1G")
    project.reconcile()
    project.await_empty_queue()
    with project.start("reconcile") as cut:
        eventually(store.is_receiving, seconds=200)
        store.stop()
        said += cut.communicate()
    assert (cut.returncode, "Not published" in said[-2]) == (0, True)
    store.start()
    assert [each for each in store.objects() if "/plots/" in each] == ["run-1/plots/a/v1;3", "run-1/plots/big;1"]

    with project.start("reconcile") as whole:
        said.append(whole.stdout.read())
        peak = os.wait4(whole.pid, 0)[2].ru_maxrss << 10
    assert holds("v2", 1 << 30)
    assert peak < 300 << 20
    print(f"{origin}: the largest process held {peak >> 20} MiB")

    declare("v1")
    said.append(project.run("reconcile").stdout)
    assert holds("v1", 1)
    assert len(project.starts("make")) == 2
    said += [
        path.read_text(errors="replace") for path in project.root.rglob("*") if path.is_file() and path.name != "big"
    ]
    assert not [text for text in said if KEY in text or "7secret" in text]
