"""The storage of a cluster that is reached by REST alone. Jobs bring their own files, and none can be read back."""

from collections.abc import Collection, Iterable, Sequence

from reconciler.cluster.slurmrestd import Slurmrestd
from reconciler.cluster.storage import checked
from reconciler.errors import Permanent
from reconciler.model.attempt import Attempt, Ticket
from reconciler.model.job import File
from reconciler.model.layout import Layout
from reconciler.model.observation import Record, Survey
from reconciler.model.submission import Bundle, Read
from reconciler.transport.settings import Connection


class Fileless:
    _read: Read

    def __init__(self, server: Slurmrestd, connection: Connection, project: str) -> None:
        self._server, self._connection, self._project = server, connection, project

    def survey(self) -> Survey:
        connection = self._connection
        for key, path in (("root", connection.root), ("work_root", connection.work_root or "/")):
            if not path.startswith("/"):
                raise Permanent(
                    f"`{key}` of cluster {connection.name} is {path}, and REST cannot tell where your home is.",
                    f"Write it in full, such as `{key}: /home/me/.reconciler`.",
                )
        layout = Layout.of(connection.root, connection.work_root, self._project, connection.name)
        owner, user = self._server.owner, self._server.user
        return Survey(self._server.now(), owner, checked(layout), visitor="" if user == owner else user, fileless=True)

    def records(self, layout: Layout, tickets: Collection[Ticket]) -> dict[Ticket, Record]:
        """The wrapper's exit code stands in for them."""
        return {}

    def tails(self, paths: Sequence[str], size: int) -> list[str]:
        return [""] * len(paths)

    def rows(self, layout: Layout) -> list[bytes]:
        raise Permanent(
            f"The jobs' records are files, and cluster {self._connection.name} is reached by REST alone.",
            "Set `host` in reconciler.yaml, or RECONCILER_SSH_HOST.",
        )

    def ship(self, layout: Layout, bundles: Iterable[Bundle], read: Read) -> None:
        """Only notes where the files are, for each job's script to carry them."""
        self._read = read

    def read(self, file: File) -> bytes:
        return b"".join(self._read(file))

    def retire(self, layout: Layout, tickets: Collection[Ticket]) -> None:
        """An attempt's successor retires it, before it starts any work."""

    def forget_marks(self, layout: Layout, attempts: Collection[Attempt]) -> None:
        """They stay."""

    def forget_secrets(self, layout: Layout, tokens: Collection[str]) -> None:
        """None was ever sent."""
