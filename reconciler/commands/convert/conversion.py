"""An sbatch script as a manifest that queues the same job."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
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
    notes = _warnings(path, read.problems)
    shebang, _, body = read.body.partition("\n")
    heterogeneous = len(read.parts) > 1
    refers = keep or heterogeneous or not _fits_run(shebang, body)

    asked = _options(path, read.parts[0])
    refused = _refused(read.parts)
    notes += [f"--{name} was dropped: {options.REFUSED[name]}." for name in refused]
    name, slurm_name = _names(path, asked.pop("job-name", None))
    folder = _folder(asked.pop("chdir", ""), workdir)
    if heterogeneous:  # A manifest's keys would hold for every part.
        asked = {}
    elif not refers:
        _keep_sbatchs_logs(asked)
    if slurm_name != name:
        asked["job-name"] = slurm_name

    if refers:
        work = {"name": name, "script": path, "args": list(args), "workdir": folder}
        manifest = _dump(work | _resources(asked, keys, unset=refused))
    else:
        manifest = _dump({"name": name, "workdir": folder} | _resources(asked, keys, unset=())) + _run(body, args)
    notes += _advice(refers and not heterogeneous and bool(read.parts[0]), folder)
    return Conversion(name, manifest, notes, refers)


def _warnings(path: str, problems: Sequence[header.Problem]) -> list[str]:
    """Raises Permanent if sbatch would refuse the script."""

    def words(problem: header.Problem) -> str:
        return f"{path}:{problem.line}: {problem.message} {problem.fix}"

    if faults := [words(problem) for problem in problems if problem.fatal]:
        raise Permanent("\n".join(faults))
    return [words(problem) for problem in problems]


def _fits_run(shebang: str, body: str) -> bool:
    return bool(_PLAIN_BASH.fullmatch(shebang)) and not _UNFIT_FOR_YAML.search(body)


def _refused(parts: Sequence[Sequence[header.Directive]]) -> list[str]:
    return sorted({directive.name for part in parts for directive in part} & options.REFUSED.keys())


def _names(path: str, job_name: str | None) -> tuple[str, str]:
    """The manifest's name, and the one that sbatch would give the job."""
    file = posixpath.basename(path)
    slurm_name = file if job_name is None else job_name
    stem = posixpath.splitext(file)[0] if slurm_name == file else slurm_name
    return re.sub(r"[^\w.+-]+", "-", stem)[:200].strip("-.") or "job", slurm_name


def _keep_sbatchs_logs(asked: dict[str, str]) -> None:
    """`run` has defaults of its own for these."""
    asked.setdefault("output", "slurm-%A_%a.out" if "array" in asked else "slurm-%j.out")
    logs = [asked[log] for log in ("output", "error") if log in asked]
    if not all(re.search(r"%[0-9]*[jJA]", log) for log in logs):
        asked.setdefault("open-mode", "truncate")


def _resources(asked: Mapping[str, str], keys: Mapping[str, str], unset: Sequence[str]) -> dict[str, object]:
    named = {key: _plain(asked[option]) for option, key in keys.items() if option in asked}
    others = {option: _plain(value) for option, value in asked.items() if option not in keys}
    return named | {"sbatch": others | dict.fromkeys(unset)}


def _dump(values: Mapping[str, object]) -> str:
    present = {key: value for key, value in values.items() if value not in ("", [], {})}
    return yaml.safe_dump(present, sort_keys=False, allow_unicode=True, width=1 << 20)


def _advice(overrides_directives: bool, folder: str) -> Iterator[str]:
    if overrides_directives:
        yield "The manifest's keys win over the script's #SBATCH lines, so edit them there from now on."
    if not folder:
        yield (
            "It will run in a fresh folder. List what it reads from the repository under `files`, or pass "
            "--workdir with the folder on the cluster in which you run sbatch."
        )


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
