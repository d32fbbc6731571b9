"""Keeps targets equal to outputs. What each holds is noted on the cluster, in `published/` under the root."""

import hashlib
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path

from reconciler.cluster.rclone import CopyFailed, FromCluster, FromRunner, Rclone, remote
from reconciler.errors import ReconcilerError, Temporary
from reconciler.model.layout import Layout
from reconciler.model.publication import Holding, Inventory, Publication
from reconciler.transport.shell import Reply, Shell

_SCRIPT = Path(__file__).with_suffix(".sh").read_text()

_PATIENCE = 24 * 3600
"""Seconds. A large copy is slow, and silent."""


class Publisher:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    def holdings(self, layout: Layout, targets: Collection[str]) -> Callable[[], dict[str, Holding]]:
        fields = _fields(field for target in targets for field in (_note_name(target), target))
        reply = self._shell.ask_ahead(_SCRIPT, "notes", _notes(layout), stdin=fields, timeout=300)

        def read() -> dict[str, Holding]:
            lines = zip(targets, _lines(reply(), len(targets)), strict=True)
            notes = ((target, [*line.split(" ", 2), "", ""]) for target, line in lines if line)
            return {target: Holding(note[0].strip("-"), note[1] == "1", note[2]) for target, note in notes}

        return read

    def inventory(self, layout: Layout) -> Inventory:
        reply = self._shell.run(_SCRIPT, "inventory", _notes(layout), str(2 * _PATIENCE), timeout=300)
        rows = [line.split(" ", 1) for line in _lines(reply, reply.stdout.count(b"\n"))]
        targets = {path: word.rpartition("/")[0] for word, path in rows if word != "stage"}
        return Inventory(targets, [path for word, path in rows if word == "stage"])

    def copy(self, layout: Layout, publications: Sequence[Publication]) -> list[str]:
        rows = ((_note_name(e.target), e.ticket, str(int(e.is_ours)), e.source, e.target) for e in publications)
        fields = _fields(field for row in rows for field in row)
        reply = self._shell.run(_SCRIPT, "copies", _notes(layout), stdin=fields, timeout=_PATIENCE)
        return _lines(reply, len(publications))

    def upload(self, layout: Layout, publication: Publication, variables: Mapping[str, str], from_runner: bool) -> str:
        rclone: Rclone = (FromRunner if from_runner else FromCluster)(self._shell, _SCRIPT, variables)
        is_ours, error = publication.is_ours, ""
        try:
            files, target = self._files(publication.source), remote(publication.target)
            if publication.source in files:
                self._note(layout, publication, "-", is_ours)
                rclone.put_file(publication.source, files[publication.source], target)
            else:
                if not is_ours and not rclone.is_empty(target):
                    raise CopyFailed("it holds objects that were not published from here; move them away")
                self._note(layout, publication, "-", is_ours := True)
                rclone.put_folder(publication.source, files, target)
        except (CopyFailed, ReconcilerError) as failure:
            error = rclone.without_secrets(str(failure))
        self._note(layout, publication, "-" if error else publication.ticket, is_ours, error)
        return error

    def _files(self, source: str) -> dict[str, int]:
        reply = self._shell.run(_SCRIPT, "list", source, timeout=_PATIENCE)
        if reply.status:
            raise CopyFailed(reply.stderr.decode(errors="replace"))
        rows = (os.fsdecode(row).partition("\t") for row in reply.stdout.split(b"\0")[:-1])
        return {path: int(size) for size, _, path in rows}

    def _note(self, layout: Layout, publication: Publication, ticket: str, is_ours: bool, error: str = "") -> None:
        note = note_of(layout, publication.target), publication.target, ticket, str(int(is_ours)), error
        if (reply := self._shell.run(_SCRIPT, "note", *note)).status:
            raise Temporary(f"What is published cannot be noted: {reply.stderr.decode(errors='replace').strip()}")


def note_of(layout: Layout, target: str) -> str:
    return f"{_notes(layout)}/{_note_name(target)}"


def _fields(fields: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(field) + b"\0" for field in (*fields, ".end"))


def _lines(reply: Reply, count: int) -> list[str]:
    lines = reply.stdout.decode(errors="replace").split("\n")[:-1]
    if reply.status or len(lines) != count:
        raise Temporary(f"What is published cannot be told: {reply.stderr.decode(errors='replace').strip()[-300:]}")
    return lines


def _notes(layout: Layout) -> str:
    return f"{layout.root}/published"


def _note_name(target: str) -> str:
    return hashlib.sha256(os.fsencode(target)).hexdigest()[:24]
