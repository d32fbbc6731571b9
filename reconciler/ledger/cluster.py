"""The ledger in files on the cluster, beside the jobs' records."""

import secrets
from collections.abc import Collection
from pathlib import Path

from reconciler.errors import Permanent
from reconciler.model import codec
from reconciler.model.layout import Layout
from reconciler.model.ledger import Ledger, Missing, Remains
from reconciler.transport.shell import Shell

_SCRIPT = Path(__file__).with_suffix(".sh").read_text()


class ClusterLedger:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    def read(self, layout: Layout) -> Ledger | Missing:
        first, _, rest = self._run("read", layout).partition(b"\n")
        if first == b"missing":
            return Missing(tuple(rest.decode(errors="replace").split()))
        ledger = codec.decode(rest)
        if first.lstrip(b"0") != b"%d" % ledger.serial:
            raise codec.Damaged(f"the file {first.decode(errors='replace')} holds version {ledger.serial}")
        return ledger

    def swap(self, layout: Layout, ledger: Ledger, archived: Ledger | None = None) -> Ledger | None:
        if archived:
            name, part = codec.encode_archive(archived)
            self._run("archive", layout, name, str(len(part)), stdin=part)
            ledger = ledger.with_archive(name)
        data = codec.encode(ledger, writer=secrets.token_hex(8))
        return ledger if self._run("swap", layout, str(ledger.serial), str(len(data)), stdin=data) == b"won\n" else None

    def recall(self, layout: Layout, ledger: Ledger, jobs: Collection[str] | None) -> Ledger:
        if not ledger.archive:
            return Ledger()
        try:
            reply = self._run("recall", layout, *ledger.archive)
        except Permanent as error:
            raise codec.Damaged(f"a part of its archive cannot be read ({error.cause})") from None
        return codec.decode_archive(_files(reply).values(), jobs)

    def remains(self, layout: Layout) -> Remains:
        serial, _, rest = self._run("remains", layout).partition(b"\n")
        files = _files(rest)
        return Remains(int(serial or 0), files.pop("previous", b""), tuple(files.values()))

    def _run(self, verb: str, layout: Layout, *args: str, stdin: bytes = b"") -> bytes:
        reply = self._shell.run(_SCRIPT, verb, layout.root, *args, stdin=stdin)
        if reply.status:
            doing = "written" if stdin else "read"
            raise Permanent(
                f"The ledger in {layout.root} cannot be {doing}: {reply.stderr.decode(errors='replace').strip()}",
                "Check that `root` is yours and has room. `reconciler gc` frees space. No job runs off the record.",
            )
        return reply.stdout


def _files(reply: bytes) -> dict[str, bytes]:
    files, position = {}, 0
    while position < len(reply):
        end = reply.index(b"\n", position)
        size, _, name = reply[position:end].decode().partition(" ")
        position = end + 1 + int(size)
        files[name] = reply[end + 1 : position]
    return files
