"""A job's `inputs`: files and folders that are on the cluster already."""

import posixpath
import re
from collections.abc import Iterable, Mapping

from reconciler.manifests.layers import Origin
from reconciler.model.job import Job, variable_name

KEYS = frozenset(("inputs",))
URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")


def build_inputs(written: Mapping[str, str], workdir: str, origin: Origin) -> dict[str, str]:
    """An empty one stays empty, as for a sample that has no second file."""
    inputs = {}
    spellings: dict[str, str] = {}
    for name, text in written.items():
        where = "inputs", name
        inputs[name] = text and posixpath.normpath(
            text if text.startswith(("/", "~/")) else posixpath.join(workdir, text)
        )
        if (twin := spellings.setdefault(variable_name(name), name)) != name:
            origin.error(where, f"`{name}` and `{twin}` would share RECONCILER_INPUT_{variable_name(name)}.", "Rename.")
        elif URL.match(text):
            fix = "Fetch it in a job of its own, and need that."
            origin.error(where, f"The input `{text}` is a URL, and inputs are files on the cluster.", fix)
        elif "*" in text:
            origin.error(where, f"The input `{text}` is a path, not a glob.", "Name one file, or their folder.")
        elif text and (text.startswith("$") or not inputs[name].startswith(("/", "~/"))):
            fix = "Write an absolute path, or one that starts with ~/. Files of the repository go under `files`."
            origin.error(where, f"The input `{text}` is relative, and variables are not expanded.", fix)
    return inputs


def check_against_outputs(jobs: Iterable[Job], writers: Mapping[tuple[str, str], Job], origin: Origin) -> None:
    """`writers` has the job that declares each absolute output, by cluster and path."""
    for job in jobs:
        for name, path in job.inputs.items():
            own = (posixpath.join(job.work.workdir, output) for output in job.work.outputs.values())
            if inner := next((each for each in own if path and f"{each}/".startswith(f"{path}/")), ""):
                message = f"The output `{inner}` is within the input `{name}`, so each run would call for another."
                origin.error(("inputs", name), message, "Write it elsewhere, or name the input's files singly.")
            elif writer := writers.get((job.cluster, path)):
                message = f"The input `{name}` is an output of `{writer.name}`, and could be read half written."
                origin.faults.warn(origin.place("inputs", name), message, "Need that job instead.")
