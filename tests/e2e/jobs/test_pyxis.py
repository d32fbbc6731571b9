"""What srun is told for Pyxis. Pyxis itself does not run: a shim notes its options and hands real srun the rest."""

import pytest

from reconciler.model.job import Container
from reconciler.model.layout import Layout
from reconciler.script.container import reference

SHIM = r"""#!/bin/bash
rest=()
for word; do [[ $word == --container-* ]] && echo "$word" >> "$HERE/told" || rest+=("$word"); done
[[ ${!#} != true ]] || cat "$ENROOT_CONFIG_PATH/.credentials" > "$HERE/credentials"
[[ $* == *'enroot remove'* ]] && echo "${!#}" > "$HERE/removed" && exit
PATH=${PATH#*:} exec srun "${rest[@]}"
"""


def test_srun_is_given_pyxiss_options(project):
    project.write("bin/srun", SHIM)
    (project.folder / "bin/srun").chmod(0o755)
    project.env |= {"REGISTRY_USERNAME": "robot", "REGISTRY_PASSWORD": "s3cr3t"}
    container = {"runtime": "pyxis", "image": "registry.invalid/lab/torch:2", "mounts": ["/data:/in:ro,rprivate"]}
    keys = {"files": "bin/", "setup": "PATH=$PWD/bin:$PATH; export EXTRA=1", "secrets": list(project.env)[-2:]}
    project.job("train", 'test -d "$RECONCILER_SCRATCH"', container=container, **keys)

    workdir = project.finish()["train"]["workdir"]
    *pull, image, name, mounts, start, names = (project.here / "told").read_text().splitlines()
    assert pull == [image, name]
    assert image == "--container-image=registry.invalid#lab/torch:2"
    assert start == f"--container-workdir={workdir}"
    work = f"{project.root}/{project.name}/main/work"
    assert {f"{work}:{work}", "/data:/in:ro+rprivate"} <= set(mounts.removeprefix("--container-mounts=").split(","))
    names = set(names.removeprefix("--container-env=").split(","))
    assert {"HERE", "EXTRA", "RECONCILER_JOB"} <= names
    assert "PATH" not in names
    assert (project.here / "credentials").read_text() == "machine registry.invalid login robot password s3cr3t\n"
    assert (project.here / "removed").read_text() == f"pyxis_{name.partition('=')[2]}\n"
    assert not list(project.root.rglob(".credentials"))


@pytest.mark.parametrize(
    ("image", "apptainer", "pyxis"),
    [
        ("ubuntu:24.04", "docker://ubuntu:24.04", "ubuntu:24.04"),
        ("docker.io/lab/x", "docker://docker.io/lab/x", "lab/x"),
        ("docker://nvcr.io/nvidia/x:1", "docker://nvcr.io/nvidia/x:1", "nvcr.io#nvidia/x:1"),
        ("host:5000#x", "docker://host:5000/x", "host:5000#x"),
        ("oras://host/x:1", "oras://host/x:1", "oras://host/x:1"),
        ("~/x.sif", "/home/me/x.sif", "/home/me/x.sif"),
        ("images/x.sqsh", "./images/x.sqsh", "./images/x.sqsh"),
        ("/images/x.tar", "docker-archive:/images/x.tar", "/images/x.tar"),
    ],
)
def test_an_image_is_named_in_each_runtimes_form(image, apptainer, pyxis):
    layout = Layout("/root", "/base", "/home/me")
    assert [reference(Container(image, each), layout) for each in ("apptainer", "pyxis")] == [apptainer, pyxis]
