"""The project's files on the cluster: what jobs are given, and what they leave."""

import hashlib
import posixpath
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from reconciler.cluster.archives import Entry, archives
from reconciler.cluster.cargo import Cargo
from reconciler.errors import Permanent, Temporary
from reconciler.model.attempt import Attempt, Ticket, ticket_text
from reconciler.model.layout import Layout
from reconciler.model.observation import Record, Survey
from reconciler.model.submission import Bundle, Read
from reconciler.script import records
from reconciler.transport.session import Upload
from reconciler.transport.shell import Shell

_SCRIPT = Path(__file__).with_suffix(".sh").read_text()


class Storage:
    def __init__(self, shell: Shell, project: str) -> None:
        self._shell, self._project = shell, project

    def survey(self) -> Survey:
        """All of a survey but the queue."""
        reply = self._run("survey", self._layout("~").root).decode(errors="surrogateescape")
        now, user, home, heartbeat, some, secrets, _ = reply.split("\n")
        beat = int(heartbeat) if heartbeat.isdecimal() else 0
        if (owner := self._shell.connection.owner) not in ("", user):
            return Survey(int(now), owner, self._layout(self._home_of(owner)), visitor=user)
        return Survey(int(now), user, self._layout(home), (), beat, bool(some), frozenset(secrets.split()))

    def records(self, layout: Layout, tickets: Collection[Ticket]) -> dict[Ticket, Record]:
        reply = self._shell.run(_SCRIPT, "records", layout.root, stdin=_tickets(tickets))
        if reply.status:
            raise Temporary(f"The jobs' records cannot be read: {reply.stderr.decode(errors='replace').strip()}")
        found = records.parse(reply.stdout.decode(errors="replace"))
        return {ticket: record for ticket in tickets if (record := found.get(ticket_text(ticket)))}

    def tails(self, paths: Sequence[str], size: int) -> list[str]:
        """The end of each file, or nothing for one that is not there."""
        return self._run("tails", str(size), *paths).decode(errors="replace").split("\0")[:-1]

    def rows(self, layout: Layout) -> list[bytes]:
        return self._run("rows", layout.root).split(b"\0")[:-1]

    def ship(self, layout: Layout, bundles: Iterable[Bundle], read: Read) -> None:
        """What belongs under `root` is unpacked while further bundles are being made."""
        cargo = Cargo(layout)
        self._unpack(layout.root, cargo.for_root(bundles))
        paths = list(cargo.files)
        absent = [paths[int(line)] for line in self._run("absent", stdin=_paths(paths)).split()] if paths else []
        self._unpack(layout.base, cargo.for_base(absent, read))

    def retire(self, layout: Layout, tickets: Collection[Ticket], surely: bool = False) -> None:
        """Unless `surely`, a full disk is no failure, so that jobs can still be cancelled."""
        self._run("retire", layout.root, "1" * surely, stdin="".join(_slots_by_token(tickets)).encode())

    def claimed(self, layout: Layout) -> dict[str, set[int]]:
        """By the name of each attempt's folder that can be folded, the slots that have a claim there."""
        lines = map(str.split, self._run("claimed", layout.root).decode(errors="replace").splitlines())
        return {name: {int(slot) for slot in slots if slot.isdecimal()} for name, *slots in filter(None, lines)}

    def fold(self, layout: Layout, tickets: Sequence[Ticket], rows: bytes) -> None:
        """Stores in three files their records, their recipes, and `rows`, which are theirs in the ledger."""
        name = hashlib.sha256(rows).hexdigest()[:16]
        self.ship(layout, [Bundle(texts={f"{layout.attempt_folder('folded')}/rows.{name}": rows})], lambda _: ())
        self._run("fold", layout.root, name, str(len(tickets)), stdin=_tickets(tickets))

    def forget_marks(self, layout: Layout, attempts: Collection[Attempt]) -> None:
        marks = dict.fromkeys(map(layout.success_mark, attempts))
        self._run("sweep", stdin=_paths([*marks, *dict.fromkeys(map(posixpath.dirname, marks))]))

    def forget_secrets(self, layout: Layout, tokens: Collection[str]) -> None:
        self._run("forget", *map(layout.secrets_file, sorted(tokens)[:5000]))

    def _unpack(self, top: str, entries: Iterable[Entry]) -> None:
        for archive in archives(top, entries):
            self._run("unpack", top, stdin=archive)

    def _home_of(self, owner: str) -> str:
        """The schema lets no name through that means anything else to a shell."""
        home = self._shell.run(f"printf %s ~{owner}").stdout.decode(errors="surrogateescape")
        if not home.startswith("/"):
            cluster = self._shell.connection.name
            raise Permanent(f"Cluster {cluster} has no user {owner}.", f"Correct `clusters.{cluster}.owner`.")
        return home

    def _layout(self, home: str) -> Layout:
        connection = self._shell.connection
        return checked(Layout.of(connection.root, connection.work_root, self._project, connection.name, home))

    def _run(self, *args: str, stdin: bytes | Upload = b"") -> bytes:
        reply = self._shell.run(_SCRIPT, *args, stdin=stdin, timeout=300)
        if reply.status:
            raise Permanent(
                f"The cluster's file system refused: {reply.stderr.decode(errors='replace').strip()[-500:]}",
                "Check that `root` and `work_root` are yours and have room. `reconciler gc` frees space.",
            )
        return reply.stdout


def checked(layout: Layout) -> Layout:
    if "\\" in layout.base:
        raise Permanent(
            f"Slurm cannot write logs under {layout.base}: it drops a backslash from a log's path.",
            "Set `work_root` to a folder with no backslash in its path.",
        )
    return layout


def _tickets(tickets: Iterable[Ticket]) -> bytes:
    return "".join(f"{ticket_text(ticket)}\n" for ticket in tickets).encode()


def _slots_by_token(tickets: Iterable[Ticket]) -> Iterator[str]:
    for token, some in groupby(sorted((token, slot or 0) for token, slot in tickets), key=itemgetter(0)):
        slots = " ".join(str(slot) for _, slot in some)
        yield f"{token} {hashlib.sha256(slots.encode()).hexdigest()[:16]} {slots} .\n"


def _paths(paths: Iterable[str]) -> bytes:
    return "".join(f"{path}\0" for path in paths).encode(errors="surrogateescape")
