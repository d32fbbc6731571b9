"""How each container runtime spells an image, a mount, and the start of a task."""

import re

from reconciler.model.job import Container, Job
from reconciler.model.layout import Layout
from reconciler.script import programs
from reconciler.script.quoting import word, words

_CREDENTIALS = ("REGISTRY_USERNAME", "REGISTRY_PASSWORD")
_FILE_ENDINGS = (".sif", ".simg", ".img", ".sqsh", ".squashfs", ".tar", ".tar.gz")
_TRANSPORT = re.compile(r"[a-z]+://|(docker-archive|docker-daemon|oci-archive|oci|dir|containers-storage):")
_HOST = re.compile(r"([^/]*[.:][^/]*|localhost)/(.+)")


def containers_of(job: Job) -> list[Container]:
    """A script's parts have no container of their own."""
    work = job.work
    if not (work.container or work.components):
        return []
    parts = [part.container for part in work.components if part.run] or [work.container]
    return list(filter(None, parts))


def expose(job: Job, layout: Layout) -> list[str]:
    """Lines that name, after `setup`, what the containers are to see."""
    secrets = (name for name in job.handling.secrets if name not in _CREDENTIALS)
    return [words(["expose_variables", *job.work.env, *secrets]), words(["expose_folders", layout.base])]


def enter(container: Container, part: int, kind: str, signal: str, layout: Layout) -> list[str]:
    """The words that go before a task's command. `kind` says whether that is a `run` or a `script`."""
    inside = programs.path("inside", layout)
    if container.runtime == "pyxis":
        return ["bash", "-p", inside, "", kind, signal]
    settings = {
        "runtime": container.runtime,
        "image": reference(container, layout),
        "inside": inside,
        "kind": kind,
        "part": str(part or ""),
        "signal": signal,
        "workdir": container.workdir,
    }
    return [
        *("bash", "-p", programs.path("container", layout)),
        *(f"--{name}={value}" for name, value in settings.items() if value),
        *(f"--mount={_mount(mount, ',', layout)}" for mount in container.mounts),
        *(f"--arg={arg}" for arg in container.args),
        "--",
    ]


def pyxis_registry(container: Container, layout: Layout) -> str:
    """The host that Enroot pulls the image from, if it pulls it."""
    image = reference(container, layout)
    return "" if _is_path(image) else image.rpartition("#")[0].rpartition("@")[2] or "registry-1.docker.io"


def pyxis_options(container: Container, layout: Layout) -> str:
    """srun's options, as bash. The container has no name, since Pyxis removes only those, however the job ends."""
    mounts = (_mount(mount, "+", layout) for mount in (programs.path("inside", layout), *container.mounts))
    return " ".join(
        [
            f"--container-image={word(reference(container, layout))}",
            f'--container-mounts="$(pyxis_mounts {words(mounts)})"',
            "--container-workdir=" + (word(container.workdir) if container.workdir else '"$PWD"'),
            '--container-env="$RECONCILER_EXPORTS"',
            *map(word, container.args),
        ]
    )


def reference(container: Container, layout: Layout) -> str:
    """The image in the runtime's own form, from that of any of them. A path starts with `/` or `./`."""
    image = container.image
    if not _TRANSPORT.match(image) and (_is_path(image) or _is_file(image)):
        path = _on_cluster(image, layout) if image.startswith(("/", "~", "./")) else f"./{image}"
        if container.runtime != "pyxis" and path.endswith((".tar", ".tar.gz")):
            return f"docker-archive:{path}"
        return path
    name = image.removeprefix("docker://")
    if name == image and _TRANSPORT.match(image):
        return image
    if container.runtime != "pyxis":
        return f"docker://{name.replace('#', '/', 1)}"
    if "#" in name or not (hosted := _HOST.fullmatch(name)):
        return name
    return hosted[2] if hosted[1] == "docker.io" else f"{hosted[1]}#{hosted[2]}"


def _is_path(image: str) -> bool:
    return image.startswith(("/", "./", "../", "~/"))


def _is_file(image: str) -> bool:
    return image.endswith(_FILE_ENDINGS) and ":" not in image


def _on_cluster(path: str, layout: Layout) -> str:
    return layout.absolute(path) if path == "~" or path.startswith("~/") else path


def _mount(mount: str, between_options: str, layout: Layout) -> str:
    """Always with a target. A relative source starts in the work folder, and shows under `/` unless told where."""
    parts = [*mount.split(":", 2), "", ""]
    source, options = _on_cluster(parts[0], layout), re.sub("[,+]", between_options, parts[2])
    target = _on_cluster(parts[1], layout) or "/" + source.removeprefix("./").lstrip("/")
    return ":".join(filter(None, [source, target, options]))
