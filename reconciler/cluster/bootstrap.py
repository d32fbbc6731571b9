"""The script that REST submits. Where no shell has shipped a job's files, the script carries them."""

import base64
import hashlib
import io
import re
import tarfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from reconciler.model.job import File, Job, Options
from reconciler.model.layout import mode_of
from reconciler.model.submission import Bundle, Submission
from reconciler.script.quoting import word, words
from reconciler.slurm.rest.dialect import Dialect
from reconciler.slurm.submit import parts_of
from reconciler.transport import framing

_SCRIPT = Path(__file__).with_suffix(".sh").read_text()
_ALARM = Path(__file__).with_name("alarm.sh").read_text()

_MAX_SCRIPT = 4 << 20
"""Slurm's default `max_script_size`."""
_MAX_FILES = 2 << 20
"""What surely fits in that, in base64, beside the wrapper and the recipes."""
_FILE_OVERHEAD = 300
"""A file's place in the script's list of paths, in the job's list of files, and in the archive."""
_NEEDS_HOST = "Set `host` too, so that files travel over SSH."


class Bootstrap:
    """`read` is given if the script must carry the files."""

    def __init__(self, login_setup: str, read: Callable[[File], bytes] | None) -> None:
        self._login_setup, self._read = login_setup, read

    def objections(self, jobs: Sequence[Job]) -> Iterator[str]:
        if not self._read:
            return
        for name in dict.fromkeys(job.manifest for job in jobs if job.handling.secrets):
            yield f"{name}: `secrets` would have to travel in the job's script, which Slurm stores. {_NEEDS_HOST}"
        # The points of a matrix may share one script.
        sizes: dict[str, dict[object, int]] = defaultdict(dict)
        for job in {(job.manifest, job.files.digest, job.work.script): job for job in jobs}.values():
            sizes[job.manifest] |= {file: file.size + _FILE_OVERHEAD for file in job.files.files}
            sizes[job.manifest] |= {script: len(script.content) for script in [job.work.script] if script}
        for name, each in sizes.items():
            if (size := sum(each.values())) > _MAX_FILES:
                fit = f"only {_MAX_FILES >> 20} MiB fit in the job's script"
                yield f"{name}: `files` come to {size / (1 << 20):.1f} MiB, and over REST {fit}. {_NEEDS_HOST}"

    def wrap(self, submission: Submission, home: str, dialect: Dialect) -> tuple[str, list[Options]]:
        """The script, and each part's options to submit it with. Raises ValueError if Slurm would find it too long."""
        bundle, (options, *others) = submission.bundle, parts_of(submission.options, submission.components)
        run = f"exec bash {words([submission.wrapper, *submission.args])}"
        warning = re.fullmatch(r"B:(\w+)(?:@([0-9]{1,5}))?", options.get("signal", ""), re.IGNORECASE)
        if warning and dialect.parses_options:
            run = f"{_ALARM}alarm {warning[1]} {int(warning[2] or 60)} </dev/null &>/dev/null &\n{run}"
            options = {name: value for name, value in options.items() if name != "signal"}
        settings: dict[str, str | Sequence[str]] = {
            "command": framing.terminal_command(run, setup=self._login_setup, local=False, hide=()),
            "wrapper": submission.wrapper,
            "known_home": home,
            "unpacked": "",
        }
        if not self._read:
            return _script(settings), [options, *others]
        contents = _contents(bundle, self._read)
        archive = _archive(list(contents.values()))
        digest = hashlib.sha256(words(contents).encode(errors="surrogateescape")).hexdigest()[:16]
        settings |= {
            "unpacked": f"{options['chdir']}/unpacked.{digest}",
            "paths": list(contents),
            "folders": sorted(bundle.folders),
            "archive_size": str(len(archive)),
            "stdout": options["output"],
            "stderr": options.get("error", ""),
            "append": "1" if options.get("open-mode") == "append" else "",
        }
        if len(script := _script(settings) + archive) > _MAX_SCRIPT:
            raise ValueError(f"with its files, its script is over Slurm's {_MAX_SCRIPT >> 20} MiB. {_NEEDS_HOST}")
        return script, [{**part, "output": "/dev/null", "error": "/dev/null"} for part in (options, *others)]


def _contents(bundle: Bundle, read: Callable[[File], bytes]) -> dict[str, tuple[bytes, int]]:
    """Each file's content and mode. Never the secrets."""
    files = {path: (read(file), 0o555 if file.executable else 0o444) for path, file in bundle.files.items()}
    return files | {path: (text, mode_of(path)) for path, text in bundle.texts.items()}


def _archive(entries: Sequence[tuple[bytes, int]]) -> str:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=6) as archive:
        for position, (content, mode) in enumerate(entries):
            info = tarfile.TarInfo(str(position))
            info.size, info.mode = len(content), mode
            archive.addfile(info, io.BytesIO(content))
    return base64.encodebytes(buffer.getvalue()).decode()


def _script(settings: Mapping[str, str | Sequence[str]]) -> str:
    lines = (f"{name}={word(v) if isinstance(v, str) else f'({words(v)})'}\n" for name, v in settings.items())

    return "".join(["#!/bin/bash\n", *lines, _SCRIPT])
