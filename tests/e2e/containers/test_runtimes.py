"""Apptainer, Singularity's command and Podman, for real, as the jobs' unprivileged user."""

import shutil
from pathlib import Path

import pytest

from tests.support.project import eventually

pytestmark = pytest.mark.containers

TEXT = "a 'b' \"c\" $(touch ran) `touch ran`,\nd=e"

# Podman for a user who has no subordinate ids, no FUSE and no session.
PODMAN = {
    "containers.conf": '[engine]\nruntime = "runc"\nevents_logger = "none"\n'
    "[containers]\ndefault_ulimits = []\ndefault_sysctls = []\n",
    "storage.conf": '[storage]\ndriver = "vfs"\n[storage.options.vfs]\nignore_chown_errors = "true"\n',
}


class Site:
    """Declares jobs that run in one runtime, whose every call is noted."""

    def __init__(self, project, runtime):
        self.project, self.runtime = project, runtime
        program = shutil.which(runtime)
        assert program, f"{runtime} is not on the PATH. Run these tests with `make test-containers`."
        here = project.here
        project.slurm.run("mkdir", "-p", *(here / each for each in ("bin", "tmp", "run", ".config/containers", "data")))
        for name, text in PODMAN.items():
            (here / ".config/containers" / name).write_text(text)
        (here / "data/sample").write_text("mounted\n")
        path = f"{Path(program).parent}:$PATH:/usr/sbin"
        own = f"HOME={here} XDG_RUNTIME_DIR={here}/run PATH={path}"
        (here / "bin" / runtime).write_text(f'#!/bin/sh\necho "$*" >> {here}/calls\n{own} exec {program} "$@"\n')
        (here / "bin" / runtime).chmod(0o755)
        project.env |= {"REGISTRY_USERNAME": "robot", "REGISTRY_PASSWORD": "pa$$w0rd"}

    def job(self, name, run, image, args=(), **keys):
        # The jobs' user may not have /dev/fuse, so an image file is unpacked rather than mounted.
        plain = ["--tls-verify=false"] if self.runtime == "podman" else ["--no-https", "--containall", "--unsquash"]
        mounts = [str(self.project.here), f"{self.project.here}/data:/data:ro"]
        container = {"image": str(image), "runtime": self.runtime, "mounts": mounts, "args": [*plain, *args]}
        setup = 'PATH="$HERE/bin:$PATH"; export TMPDIR="$HERE/tmp" FROM_SETUP=set'
        secrets = ["REGISTRY_USERNAME", "REGISTRY_PASSWORD", *keys.pop("secrets", ())]
        self.project.job(name, run, container=container, setup=setup, secrets=secrets, **keys)

    def calls(self, verb):
        path = self.project.here / "calls"
        return [line for line in path.read_text().splitlines() if line.startswith(verb)] if path.exists() else []

    def logs(self):
        return "".join(path.read_text() for path in self.project.root.glob("*/*/logs/*/*"))

    def finish(self):
        jobs = self.project.finish(expect=None)
        assert {job["state"] for job in jobs.values()} == {"succeeded"}, self.logs()
        assert not list((self.project.here / "tmp").glob("reconciler-*")), "scratch was left behind"


@pytest.fixture(params=["apptainer", "podman"])
def site(request, project):
    yield Site(project, request.param)
    for pause in (project.here / "run").glob("libpod/tmp/pause.pid"):  # Podman leaves this process behind.
        project.slurm.run("kill", pause.read_text())


def test_tasks_share_one_pull_and_see_what_they_should(site, project, registry):
    project.env["TOKEN"] = "s3cr3t"
    project.write("code.txt", "shipped\n")
    project.job("parent", 'echo input > "$RECONCILER_OUTPUT_X"', outputs={"x": "x"})
    run = """
        cat /etc/marker /data/sample code.txt "$RECONCILER_INPUT_PARENT_X" > "saw.$SLURM_PROCID"
        echo "$TEXT|$OWN|$FROM_SETUP|$TOKEN|$MATRIX_A|$SLURM_NTASKS|$(type -P trainer)" >> "saw.$SLURM_PROCID"
        if touch /data/written; then exit 1; fi
        for mine in "$RECONCILER_SCRATCH" /opt/image; do mkdir "$mine/only-mine"; done
        cp "saw.$SLURM_PROCID" "$HERE"; touch "$RECONCILER_STATE/kept" "$RECONCILER_OUTPUT_DONE"
    """
    keys = {"env": {"TEXT": TEXT}, "files": "code.txt", "needs": "parent", "outputs": {"done": "done"}}
    keys |= {"matrix": {"a": [1], "b": [2]}, "secrets": ["TOKEN"]}
    site.job("tasks", run, registry.image, nodes=1, ntasks=3, srun=True, **keys)
    registry.down = True
    project.reconcile()
    eventually(lambda: "trying again" in site.logs() or not project.queue())
    registry.down = False

    site.finish()
    expected = f"inside\nmounted\nshipped\ninput\n{TEXT}|the image's|set|s3cr3t|1|3|/opt/image/bin/trainer\n"
    assert [(project.here / f"saw.{task}").read_text() for task in range(3)] == [expected] * 3
    assert len(site.calls("pull")) == site.logs().count("trying again") + 1
    assert all("--group-add=keep-groups" in call for call in site.calls("run"))
    assert not any(word in " ".join(site.calls("")) for word in ("s3cr3t", "w0rd", "--nv", "gpu"))


def test_scripts_and_components_run_in_local_images(site, project, rootfs, archive):
    project.write("job.sbatch", '#!/bin/sh\n#SBATCH -c 2\necho $(cat /etc/marker) "$1" > "$HERE/script"\n')
    site.job("script", None, archive, script="job.sbatch")
    report = 'echo $(cat /etc/marker) $ROLE >> "$HERE/parts"'
    parts = [{"run": report, "env": {"ROLE": "in"}}, {"run": report, "env": {"ROLE": "out"}, "container": None}]
    site.job("parts", None, rootfs, components=parts)
    site.finish()
    assert (project.here / "script").read_text() == "inside \n"
    assert sorted((project.here / "parts").read_text().splitlines()) == ["inside in", "out"]
    assert len(site.calls("pull")) == 1, "only the archive needs converting"


def test_the_checkpoint_signal_reaches_the_program_and_no_container_outlives_its_job(site, project, rootfs):
    def train(name, trap, **keys):
        loop = f'trap {trap}; echo >> "$HERE/ready"; while :; do echo >> "$HERE/beat.{name}"; sleep 0.2; done'
        site.job(name, '/opt/image/bin/trainer -c "$LOOP"', rootfs, env={"LOOP": loop}, **keys)

    save = """'sleep 1; echo $RECONCILER_JOB >> "$HERE/saved"; exit' USR1"""
    train("alone", save, checkpoint=True, retries={"timeout": 0})
    train("tasks", save, checkpoint=True, retries={"timeout": 0}, nodes=2, srun=True)
    train("deaf", "'' TERM")
    project.reconcile()
    ready = project.here / "ready"
    eventually(lambda: (ready.exists() and len(ready.read_text()) == 4) or len(project.queue()) < 3)
    project.slurm.run("scancel", "--batch", "--signal=USR1", project.starts("alone")[0], project.starts("tasks")[0])
    project.slurm.run("scancel", project.starts("deaf")[0])
    project.await_empty_queue()
    assert sorted((project.here / "saved").read_text().split()) == ["alone", "tasks", "tasks"], site.logs()
    beats = (project.here / "beat.deaf").read_text()
    reasons = {name: job["reason"].split()[0] for name, job in project.status().items()}
    assert reasons == {"alone": "timed", "tasks": "timed", "deaf": "cancelled"}
    assert (project.here / "beat.deaf").read_text() == beats


def test_gpus_are_exposed_unless_the_manifest_says_how(project, rootfs):
    site = Site(project, "singularity")
    site.job("nvidia", "true", rootfs, gpus=1)
    site.job("amd", "true", rootfs, args=["--rocm"], gpus=1)
    site.finish()
    flags = [[flag for flag in call.split() if flag in ("--nv", "--rocm")] for call in site.calls("exec")]
    assert sorted(flags) == [["--nv"], ["--rocm"]]


def test_the_watchdog_ends_a_silent_container_and_sees_its_progress_bar(site, project, rootfs):
    keys = {"watchdog": {"silence": "5s", "first": "5m"}, "retries": {"stalled": 0}}
    hang = 'echo up; trap "" TERM; while :; do echo >> "$HERE/beat"; sleep 0.2; done'
    site.job("alone", hang, rootfs, **keys)
    site.job("tasks", hang, rootfs, nodes=2, srun=True, **keys)
    keys["watchdog"]["silence"] = "45s"  # Podman can take 20 s to exit after its container has.
    site.job("bar", r"echo up; for i in {1..60}; do printf '\r%d' $i; sleep 1; done", rootfs, srun=True, **keys)
    reasons = {name: job["reason"] for name, job in project.finish(expect=3).items()}
    assert reasons == {"alone": "stalled", "tasks": "stalled", "bar": ""}, site.logs()
    beats = (project.here / "beat").read_text()
    project.status()
    assert (project.here / "beat").read_text() == beats


def test_exit_codes_and_usage_reach_into_a_container(site, project, rootfs):
    run = 'printf -v held "%020000000d" 0; sleep 3; exit 3'
    site.job("alone", run, rootfs, exit_codes={3: "ok"}, ntasks=2)
    site.job("tasks", run, rootfs, exit_codes={3: "ok"}, ntasks=2, nodes=1, srun=True)
    site.finish()
    alone, tasks = (job["peak_mem"] for job in project.json("usage")["jobs"])
    assert 20 < alone < 120 and 1.8 * alone < tasks < 2.2 * alone
