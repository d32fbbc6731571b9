"""Packs what `controller install` sends: files, and wheels made from the packages that are installed here."""

import base64
import csv
import hashlib
import io
import re
import tarfile
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import Distribution, PackageNotFoundError, distribution
from pathlib import Path
from typing import get_args

from reconciler.manifests.schema import Kind, schema_text

NAME = "slurm-reconciler"

_PURE = b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
_OF_THE_INSTALLER = ("RECORD", "INSTALLER", "REQUESTED", "direct_url.json")


def tar(files: Mapping[str, bytes]) -> bytes:
    """Only the owner may read what is under `private`. A last, empty file vouches that nothing was cut off."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for path, content in {**files, ".whole": b""}.items():
            info = tarfile.TarInfo(path)
            info.size, info.mode = len(content), 0o600 if path.startswith("private/") else 0o644
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def own_wheel() -> dict[str, bytes]:
    """Of the very code that is running, wherever that came from. The same code gives the same bytes."""
    installed, package = distribution(NAME), Path(__file__).parents[2]
    paths = (path for path in package.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    files = {path.relative_to(package.parent).as_posix(): path.read_bytes() for path in paths}
    files |= {f"reconciler/schemas/{kind}.schema.json": schema_text(kind).encode() for kind in get_args(Kind)}
    info = f"slurm_reconciler-{installed.version}.dist-info"
    files |= {f"{info}/{name}": (installed.read_text(name) or "").encode() for name in ("METADATA", "entry_points.txt")}
    return _wheel(files | {f"{info}/WHEEL": _PURE})


def wheels_of_dependencies() -> dict[str, bytes]:
    """For a cluster that reaches no index. Each keeps its tags, so pip refuses one that is for another platform."""
    wheels: dict[str, bytes] = {}
    for installed in _dependencies():
        paths = (path for path in installed.files or () if path.parts[0] != ".." and path.suffix != ".pyc")
        files = {str(path): path.read_binary() for path in paths if path.name not in _OF_THE_INSTALLER}
        if installed.read_text("WHEEL"):
            wheels |= _wheel(files)
    return wheels


def _dependencies() -> list[Distribution]:
    found: dict[str, Distribution] = {}
    wanted = [(NAME, "")]
    for name, extras in wanted:
        with suppress(PackageNotFoundError):  # It is for another platform.
            installed = found[re.sub(r"[-_.]", "-", name.lower())] = distribution(name)
            for requirement in installed.requires or ():
                extra = re.search(r"""extra == ['"](.+?)['"]""", requirement)
                parts = re.match(r"([\w.-]+)(?:\[(.*?)\])?", requirement)
                if parts and (not extra or extra[1] in extras.split(",")) and parts.groups("") not in wanted:
                    wanted.append((parts[1], parts[2] or ""))
    return [installed for name, installed in found.items() if name != NAME]


def _wheel(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Its content, by its file's name."""
    info = next(path for path in files if re.fullmatch(r"[^/]+\.dist-info/WHEEL", path)).removesuffix("/WHEEL")
    tags = [tag.split("-") for tag in re.findall(r"^Tag: (\S+)", files[f"{info}/WHEEL"].decode(), re.MULTILINE)]
    tag = "-".join(".".join(sorted(set(part))) for part in zip(*tags, strict=True))
    record, buffer = io.StringIO(), io.BytesIO()
    rows = [(path, f"sha256={_digest(content)}", len(content)) for path, content in sorted(files.items())]
    csv.writer(record).writerows([*rows, (f"{info}/RECORD", "", "")])
    with zipfile.ZipFile(buffer, "w") as wheel:
        for path, content in [*sorted(files.items()), (f"{info}/RECORD", record.getvalue().encode())]:
            wheel.writestr(zipfile.ZipInfo(path), content, zipfile.ZIP_DEFLATED)
    return {f"{info.removesuffix('.dist-info')}-{tag}.whl": buffer.getvalue()}


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
