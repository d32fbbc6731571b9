"""An sbatch script as a manifest that queues the same job."""

import posixpath
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import yaml

from reconciler.errors import Permanent
from reconciler.slurm import header, options

_PLAIN_BASH = re.compile(r"#!\s*(?:(?:/usr)?/bin/bash|/usr/bin/env\s+bash)\s*")
_UNFIT_FOR_YAML = re.compile(r"\$\{\{|[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


class Conversion(NamedTuple):
    name: str
    manifest: str
    notes: Sequence[str]
    refers: bool
    """Whether the manifest names the script's file, rather than holding its commands."""


def convert(
    path: str, text: str, keys: Mapping[str, str], args: Sequence[str] = (), workdir: str = "", keep: bool = False
) -> Conversion:
    """`keys` gives the manifest key of each option that has one. Bash moves into `run`, unless `keep` is set."""
    read = header.read(text)
    said = [(each.fatal, f"{path}:{each.line}: {each.message} {each.fix}") for each in read.problems]
    if faults := [message for fatal, message in said if fatal]:
        raise Permanent("\n".join(faults))
    notes = [message for _, message in said]
    shebang, _, body = read.body.partition("\n")
    heterogeneous = len(read.parts) > 1
    refers = keep or heterogeneous or not _PLAIN_BASH.fullmatch(shebang) or bool(_UNFIT_FOR_YAML.search(body))

    asked = _options(path, read.parts[0])
    refused = sorted({each.name for part in read.parts for each in part} & options.REFUSED.keys())
    notes += [f"--{name} was dropped: {options.REFUSED[name]}." for name in refused]
    file = posixpath.basename(path)
    slurm_name = asked.pop("job-name", file)
    name = re.sub(r"[^\w.+-]+", "-", posixpath.splitext(file)[0] if slurm_name == file else slurm_name)[:200]
    name = name.strip("-.") or "job"
    folder = _folder(asked.pop("chdir", ""), workdir)
    if heterogeneous:  # A manifest's keys would hold for every part.
        asked = {}
    elif not refers:  # `run` has defaults of its own for these.
        asked.setdefault("output", "slurm-%A_%a.out" if "array" in asked else "slurm-%j.out")
        if not all(re.search(r"%[0-9]*[jJA]", asked[log]) for log in ("output", "error") if log in asked):
            asked.setdefault("open-mode", "truncate")
    if slurm_name != name:
        asked["job-name"] = slurm_name

    values: dict[str, object] = {"name": name}
    values |= {"script": path, **({"args": list(args)} if args else {})} if refers else {}
    values |= {"workdir": folder} if folder else {}
    values |= {key: _plain(asked.pop(option)) for option, key in keys.items() if option in asked}
    if sbatch := {option: _plain(value) for option, value in asked.items()} | dict.fromkeys(refused if refers else ()):
        values["sbatch"] = sbatch
    manifest = yaml.safe_dump(values, sort_keys=False, allow_unicode=True, width=1 << 20)
    if not refers:
        manifest += _run(body, args)
    elif not heterogeneous and read.parts[0]:
        notes.append("The manifest's keys win over the script's #SBATCH lines, so edit them there from now on.")
    if not folder:
        notes.append(
            "It will run in a fresh folder. List what it reads from the repository under `files`, or pass "
            "--workdir with the folder on the cluster in which you run sbatch."
        )
    return Conversion(name, manifest, notes, refers)


def _options(path: str, directives: Sequence[header.Directive]) -> dict[str, str]:
    asked: dict[str, str] = {}
    for directive in directives:
        name, value = directive.name, directive.value
        if name == "mail-type" and name in asked:  # The one option that sbatch adds up.
            value = f"{asked[name]},{value}"
        if name in ("requeue", "no-requeue"):
            asked = {each: kept for each, kept in asked.items() if each not in ("requeue", "no-requeue")}
        if name in options.REFUSED or (name in options.WITH_VALUE and not value):
            asked.pop(name, None)
            continue
        try:
            normal = options.normalise(name, value)
        except ValueError as error:
            raise Permanent(f"{path}:{directive.line}: Bad value for --{name}: {error}.") from None
        asked[name] = value if name == "array" else normal
    return asked


def _folder(chdir: str, submitted_from: str) -> str:
    folder = chdir if chdir.startswith("~") else posixpath.normpath(posixpath.join(submitted_from, chdir))
    if folder != "." and not f"{folder}/".startswith(("/", "~/")):
        fix = "Pass --workdir with the absolute path of the folder on the cluster in which you run sbatch."
        raise Permanent(f"The work folder {folder} is relative.", fix)
    return "" if folder == "." else folder


def _plain(value: str) -> object:
    """Without the quotes that YAML would put around a number."""
    return int(value) if re.fullmatch(r"0|[1-9][0-9]{0,15}", value) else value or True


def _run(body: str, args: Sequence[str]) -> str:
    lines = ["set +e +o pipefail  # As under sbatch. Without this line, the first failure ends the job."]
    lines += f"set -- {shlex.join(args)}".split("\n") if args else []
    lines += body.split("\n") if body else []
    return "run: |\n" + "".join(f"  {line}\n" if line else "\n" for line in lines)
