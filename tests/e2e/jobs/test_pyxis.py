"""What srun is told for Pyxis. Pyxis itself does not run: a shim notes its options and hands real srun the rest."""

import pytest

from reconciler.model.job import Container
from reconciler.model.layout import Layout
from reconciler.script.container import reference

# Like Pyxis, it refuses an option that comes twice. Its first pull fails if the test has asked for that.
SHIM = r"""#!/bin/bash
rest=() told=$HERE/told.$RECONCILER_JOB
: > "$told"
for word; do [[ $word == --container-* ]] && echo "$word" >> "$told" || rest+=("$word"); done
[[ ! $(cut -d= -f1 "$told" | sort | uniq -d) ]] || { echo 'pyxis: specified multiple times' >&2; exit 1; }
cp "$ENROOT_CONFIG_PATH/.credentials" "$HERE/credentials"
rm "$HERE/throttled.$RECONCILER_JOB" 2> /dev/null && exit 1
PATH=${PATH#*:} exec srun "${rest[@]}"
"""
CONTAINER = {"runtime": "pyxis", "image": "registry.invalid/lab/torch:2", "mounts": ["/data:/in:ro,rprivate"]}


def test_srun_is_given_pyxiss_options(project):
    project.write("bin/srun", SHIM)
    (project.folder / "bin/srun").chmod(0o755)
    project.env |= {"REGISTRY_USERNAME": "robot", "REGISTRY_PASSWORD": "s3cr3t"}
    keys = {"files": "bin/", "setup": "PATH=$PWD/bin:$PATH; export EXTRA=1", "secrets": list(project.env)[-2:]}
    keys |= {"container": CONTAINER}
    project.job("train", 'test -d "$RECONCILER_SCRATCH"', **keys)
    project.job("parts", None, components=[{"run": "true"}] * 2, **keys)
    project.job("fails", "exit 4", **keys)
    project.job("cancelled", 'scancel "$SLURM_JOB_ID"; sleep 600', **keys)
    (project.here / "throttled.train").touch()

    jobs = project.finish(expect=3)
    states = {name: job["state"] for name, job in jobs.items()}
    assert states == {"train": "succeeded", "parts": "succeeded", "fails": "failed", "cancelled": "cancelled"}
    assert [len(project.starts(name)) for name in ("train", "fails")] == [1, 1]
    image, mounts, start, names = (project.here / "told.train").read_text().splitlines()  # And no name to outlive it.
    assert image == "--container-image=registry.invalid#lab/torch:2"
    assert start == f"--container-workdir={jobs['train']['workdir']}"
    work = f"{project.root}/{project.name}/main/work"
    assert {f"{work}:{work}", "/data:/in:ro+rprivate"} <= set(mounts.removeprefix("--container-mounts=").split(","))
    names = set(names.removeprefix("--container-env=").split(","))
    assert {"HERE", "EXTRA", "RECONCILER_JOB"} <= names
    assert "PATH" not in names
    assert (project.here / "credentials").read_text().splitlines() == [
        "machine registry.invalid login robot password $REGISTRY_PASSWORD",
        "default login robot password s3cr3t",
    ]
    project.await_empty_queue()
    assert not list(project.root.rglob(".credentials"))


@pytest.mark.parametrize("other", [None, {"image": "other"}, {"runtime": "podman"}])
def test_components_cannot_differ_in_their_container(project, other):
    project.job("parts", None, container=CONTAINER, components=[{"run": "true"}, {"run": "true", "container": other}])
    done = project.run("validate", expect=1)
    assert "Pyxis puts all the components of a step in the same container" in done.stdout + done.stderr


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
