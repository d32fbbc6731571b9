"""Each kind of file, with its real installer, on sites that are set up in different ways."""

import hashlib
import io
import json
import shutil
import subprocess
import tarfile

import pytest

from reconciler.script import packages as programs
from tests.support.index import wheel
from tests.support.project import eventually

pytestmark = pytest.mark.packages

PYPROJECT = """
    [project]
    name = "mine"
    version = "0"
    requires-python = ">=3.9"
    dependencies = ["tiny==1.0"]
    optional-dependencies.more = ["extra"]
    [build-system]
    requires = ["absent-from-every-index"]
    build-backend = "absent"
"""


@pytest.mark.parametrize("has_mirror", [True, False])
def test_a_lock_is_installed_without_the_projects_own_code(project, lab, new_index, has_mirror):
    project.write("pyproject.toml", PYPROJECT)
    project.write("src/mine/__init__.py", "WORD = 'shipped'")
    lab.lock(origin := new_index())
    origin.requests.clear()
    if not has_mirror:
        lab.site("")
    run = """uv run python -c 'import extra, mine; print(mine.WORD)' >> "$HERE/saw.fit" """
    lab.job("fit", run, packages={"file": "uv.lock", "extras": ["more"]}, files=["src", "pyproject.toml"], srun=True)
    assert project.finish()["fit"]["state"] == "succeeded"
    assert lab.saw("fit") == ["1.0", "shipped"]
    assert (bool(lab.index.requests), bool(origin.requests)) == (has_mirror, not has_mirror)


def test_a_mirror_cannot_swap_a_locked_file(project, lab, new_index):
    project.write("pyproject.toml", PYPROJECT)
    lab.lock(new_index())
    lab.index.add("tiny", "1.0", files={"tiny/__init__.py": "VERSION = 'other'"})
    lab.job("fit", packages="uv.lock")
    assert "hash mismatch" in project.finish(expect=3)["fit"]["stderr"].lower()


def test_uv_is_fetched_through_the_sites_proxy_and_python_comes_from_its_modules(project, lab):
    own = project.here / "bin/uv"
    lab.index.add("uv", "0.99", files={"uv-0.99.data/scripts/uv": own.read_bytes()})
    own.unlink()
    (project.here / "module").mkdir()
    shutil.copy("/usr/bin/python3", project.here / "module/python3")
    module = f'module() {{ [[ $* == "load python/3" ]] && PATH={project.here}/module:$PATH; }}; export -f module'
    lab.site(f"index-url = {lab.index.url}\nproxy = {lab.index.address}", f"{module}; unset no_proxy NO_PROXY")
    lab.job("fit", 'readlink "$VIRTUAL_ENV/bin/python" >> "$HERE/saw.fit"', modules=["python/3"])
    assert project.finish()["fit"]["state"] == "succeeded"
    assert lab.saw("fit") == ["1.0", f"{project.here}/module/python3"]
    assert (project.root / project.name / "main/tools/uv").exists()
    assert all(path.startswith(lab.index.address) for path in lab.index.requests), "one passed the proxy by"


def test_secrets_open_private_indexes(project, lab, new_index):
    private = new_index().add("inhouse", "1.0")
    source = f"""
    [[tool.uv.index]]
    name = "lab"
    url = "{private.url}"
    explicit = true
    [tool.uv.sources]
    inhouse = {{index = "lab"}}
    """
    project.write("pyproject.toml", PYPROJECT.replace('["tiny', '["inhouse", "tiny') + source)
    lab.lock(lab.index)
    private.login = "me:hunter2"
    project.env |= {"UV_INDEX_LAB_PASSWORD": "hunter2", "TOKEN": "hunter2"}
    run, user = "python -c 'import inhouse'", {"UV_INDEX_LAB_USERNAME": "me"}
    lab.job("locked", run, packages="uv.lock", env=user, secrets=["UV_INDEX_LAB_PASSWORD"])
    project.write("requirements.txt", f"--extra-index-url {private.url.replace('//', '//me:${TOKEN}@')}\ntiny\ninhouse")
    lab.job("listed", run, secrets=["TOKEN"])
    assert {job["state"] for job in project.finish().values()} == {"succeeded"}
    assert [path for path in project.root.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()] == []


def test_jobs_that_name_different_indexes_get_different_environments(project, lab, new_index):
    project.write("requirements.txt", "tiny")
    lab.job("stable")
    lab.job("nightly", env={"UV_DEFAULT_INDEX": new_index().add("tiny", "9.0").url})
    project.finish()
    assert (lab.saw("stable"), lab.saw("nightly")) == (["2.0"], ["9.0"])


def test_the_sites_packages_do_not_hide_those_that_were_asked_for(project, lab):
    theirs = project.here / "module/lib/site-packages"
    theirs.mkdir(parents=True)
    (theirs / "tiny.py").write_text("VERSION = 'of the site'")
    (theirs / "mpi.py").touch()
    lab.site(f"index-url = {lab.index.url}", f"module() {{ export PYTHONPATH={theirs}; }}; export -f module")
    lab.job("fit", "python -c 'import mpi'", modules=["stack"])
    assert project.finish()["fit"]["state"] == "succeeded"
    assert lab.saw("fit") == ["1.0"]


def test_a_pass_that_runs_in_a_job_builds_in_another(project, lab):
    project.transport = "local"
    lab.site(f"index-url = {lab.index.url}")
    project.env["SLURM_JOB_ID"] = "1"
    lab.job("fit")
    assert project.finish()["fit"]["state"] == "succeeded"
    assert [(build / "job").exists() for build in lab.builds()] == [True]


NO_FLOCK = """
    #include <errno.h>
    #include <stdio.h>
    #include <string.h>
    #include <unistd.h>
    int flock(int fd, int operation) {
        char link[64], path[4096] = "";
        sprintf(link, "/proc/self/fd/%d", fd);
        if (readlink(link, path, sizeof path - 1) > 0 && !strstr(path, "/root/")) return 0;
        errno = ENOSYS;
        return -1;
    }
"""


@pytest.mark.parametrize("file", ["requirements.txt", "uv.lock"])
def test_uv_builds_on_a_file_system_without_flock(project, lab, file):
    library, local = project.here / "noflock.so", project.here / "local"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-o", library, "-"], input=NO_FLOCK, text=True, check=True)
    lab.site(f"index-url = {lab.index.url}", f"mkdir -p {local}; export LD_PRELOAD={library} TMPDIR={local}")
    project.write("pyproject.toml", PYPROJECT)
    lab.lock(lab.index)
    lab.job("fit", packages=file)
    assert project.finish()["fit"]["state"] == "succeeded"
    assert "its cache moves" in (lab.builds()[0] / "log").read_text()
    assert list(local.glob("reconciler-cache*")) == []


def test_of_twenty_claims_at_once_one_starts_a_build(tmp_path):
    (tmp_path / "manage.sh").write_bytes(programs.text("manage"))
    (tmp_path / "build.sh").write_text(f'echo "$4" >> {tmp_path}/started')
    for number in range(10):
        folder = tmp_path / f"envs/{number}"
        command = ["bash", tmp_path / "manage.sh", "start", folder, "-", "0", tmp_path / "build.sh", "-", "-", "9"]
        racers = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(20)]
        for racer in racers:
            racer.stdin.close()  # Each waits for the end of its variables.
        assert {racer.stdout.read().split(b"\0")[1][:10] for racer in racers} == {b"building 1"}
        assert {racer.wait() for racer in racers} == {0}
        assert [path.name for path in folder.iterdir()] == ["1"]
    started = eventually(lambda: len(lines := (tmp_path / "started").read_text().split()) >= 10 and lines)
    assert len(started) == len(set(started)) == 10


def test_rest_alone_is_refused_by_name(new_project, slurm):
    project = new_project(slurm, transport="rest")
    project.configure(cluster={"host": None, "ssh_config": None})
    project.write("requirements.txt", "tiny")
    project.job("fit", packages="requirements.txt")
    assert "fit: `packages` needs a login" in project.run("reconcile", expect=1).stderr


def test_requirements_bring_their_includes_and_wheels_to_a_script(project, lab):
    name, content = wheel("vendored", "1")
    project.write("wheels/.keep", "")
    (project.folder / "wheels" / name).write_bytes(content)
    project.write("deps/base.txt", "tiny==2.0")
    project.write("deps/train.txt", f"-r base.txt\n./wheels/{name}\n-e .\n")
    project.write("pyproject.toml", '[project]\nname = "mine"\ndependencies = ["extra"]')
    project.write(
        "job.py",
        f"#!/usr/bin/env python\nimport extra, tiny, vendored\nopen('{project.here}/saw.fit', 'w').write(tiny.VERSION)",
    )
    project.job("fit", None, script="job.py", packages="deps/train.txt")
    assert project.finish()["fit"]["state"] == "succeeded"
    assert lab.saw("fit") == ["2.0"]


def test_a_build_in_a_job_is_made_again_if_someone_cancels_it(project, lab):
    def building():
        listed = project.slurm.run("squeue", "-h", "-t", "R", "-o", "%i %Z").stdout.splitlines()
        return [line.split()[0] for line in listed if str(lab.envs) in line]

    lab.index.open.clear()
    lab.job("fit", packages={"file": "requirements.txt", "build": "job"}, matrix={"n": [1, 2]})
    waiting = project.start("reconcile", "--wait", "--interval", "1", "--timeout", "200")
    eventually(lambda: lab.index.requests)
    project.slurm.run("scancel", *eventually(building))
    eventually(lambda: len(lab.builds()) == 2)
    lab.index.open.set()
    said = waiting.communicate(timeout=220)
    assert waiting.returncode == 0, said
    assert [(build / "job").exists() for build in lab.builds()] == [True, True]
    assert lab.saw("fit.n=1") == lab.saw("fit.n=2") == ["1.0"]


def test_what_slurm_says_against_a_build_job_is_shown(project, lab):
    lab.job("fit", packages={"file": "requirements.txt", "build": "job"}, partition="absent")
    assert "invalid partition" in project.finish(expect=3)["fit"]["stderr"].lower()


def write_channel(folder, version):
    """Adds a release of its one package, which has a program and a script that activation must run."""
    about = {"name": "greet", "version": version, "build": "0", "build_number": 0, "depends": [], "noarch": "generic"}
    files = {
        "bin/greet": '#!/bin/sh\necho "$GREETING $WHOM" ' + version,
        "etc/conda/activate.d/greet.sh": "export GREETING=hello\n",
    }
    paths = [{"_path": path, "path_type": "hardlink", "size_in_bytes": len(text)} for path, text in files.items()]
    info = {"info/index.json": json.dumps(about), "info/paths.json": json.dumps({"paths": paths, "paths_version": 1})}
    package = folder / f"noarch/greet-{version}-0.tar.bz2"
    package.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(package, "w:bz2") as archive:
        for path, text in (files | info).items():
            entry = tarfile.TarInfo(path)
            entry.size, entry.mode = len(text), 0o755
            archive.addfile(entry, io.BytesIO(text.encode()))
    about |= {"sha256": hashlib.sha256(package.read_bytes()).hexdigest(), "size": package.stat().st_size}
    listing = folder / "noarch/repodata.json"
    earlier = json.loads(listing.read_text())["packages"] if listing.exists() else {}
    listing.write_text(json.dumps({"packages": earlier | {package.name: about}}))


def test_an_environment_file_is_built_by_micromamba_and_activated(project, lab):
    micromamba = shutil.which("micromamba")
    assert micromamba, "micromamba is not on PATH; conda-forge has it"
    write_channel(project.here / "channel", "1.0")
    channels = f"channels: ['file://{project.here}/channel', nodefaults]"
    project.write(
        "environment.yml",
        f"name: mine\nprefix: /Users/me\n{channels}\ndependencies: [greet]\nvariables: {{WHOM: you}}",
    )
    project.job("fit", 'greet > "$HERE/saw.fit"', packages="environment.yml")
    assert "there is no micromamba" in project.finish(expect=3)["fit"]["stderr"]

    shutil.copy(micromamba, project.here / "bin")
    project.run("retry", "fit")
    assert project.finish()["fit"]["state"] == "succeeded"
    assert lab.saw("fit") == ["hello", "you", "1.0"]

    write_channel(project.here / "channel", "2.0")
    next(lab.envs.rglob("bin/greet")).unlink()
    project.run("retry", "fit", "--force")
    assert project.finish()["fit"]["state"] == "succeeded"
    assert (lab.saw("fit"), len(lab.builds())) == (["hello", "you", "1.0"], 3)
