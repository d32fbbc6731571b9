"""A sandbox's folder: what lies where, and who may enter."""

import json
import os
import re
import stat
from dataclasses import asdict, dataclass, field
from pathlib import Path

from reconciler.errors import Permanent

_RECORD = "private/sandbox.json"
_LONGEST_PATH = 70  # A Unix socket's path holds 107 bytes, and Slurm makes some deep in the folder.


@dataclass(frozen=True, slots=True)
class Layout:
    """All that another process needs to attach. The top of the folder is open to read, and holds no secret."""

    folder: Path
    user: str
    uid: int
    gid: int
    ssh: bool
    accounting: bool
    rest: bool
    shell: str
    ports: dict[str, int] = field(default_factory=dict)

    @property
    def slurm_conf(self) -> Path:
        return self.folder / "slurm.conf"

    @property
    def private(self) -> Path:
        """Keys, logs and the daemons' state: for the caller alone."""
        return self.folder / "private"

    @property
    def shared(self) -> Path:
        """The munge socket and the nodes' spools: for the caller and the job user."""
        return self.folder / "shared"

    @property
    def home(self) -> Path:
        return self.folder / "home"

    @property
    def munge_socket(self) -> Path:
        return self.shared / "munge.socket"

    @property
    def lends_account(self) -> bool:
        return self.uid != os.geteuid()

    def create(self) -> None:
        self._claim_folder()
        try:
            for folder in (self.private, self.shared, self.home):
                folder.mkdir(0o700)
        except FileExistsError:
            raise Permanent(f"Another sandbox is starting in {self.folder}.", "Name another folder.") from None
        if self.lends_account:
            os.chown(self.home, self.uid, self.gid)
            os.chown(self.shared, -1, self.gid)
            self.shared.chmod(0o750)
        self.folder.chmod(0o755)
        self.save()

    def save(self) -> None:
        write(self.folder / _RECORD, json.dumps(asdict(self), default=str))

    @classmethod
    def load(cls, folder: Path) -> "Layout":
        try:
            _expect_own(folder)  # Stopping a sandbox kills the processes that its folder lists.
            return cls(**json.loads((folder / _RECORD).read_text()) | {"folder": folder})
        except (OSError, ValueError, TypeError):
            raise Permanent(f"There is no sandbox in {folder}.", "Start one: reconciler sandbox up") from None

    def _claim_folder(self) -> None:
        folder = self.folder
        if len(str(folder)) > _LONGEST_PATH or not re.fullmatch(r"[\w./+@-]+", str(folder), re.ASCII):
            raise Permanent(
                f"Slurm cannot keep its sockets in {folder}.",
                f"Use a path of at most {_LONGEST_PATH} letters, digits and . _ + @ - /",
            )
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise Permanent(f"Cannot make {folder}: {error.strerror}.", "Name another folder.") from None
        _expect_own(folder)
        if (folder / _RECORD).exists():
            raise Permanent(
                f"There is a sandbox in {folder} already.", f"Remove it: reconciler sandbox down --folder {folder}"
            )
        if any(folder.iterdir()):
            raise Permanent(f"{folder} is not empty.", "Name a new folder: it is deleted with the sandbox.")
        if self.lends_account or (self.rest and os.geteuid() == 0):
            _expect_reachable(folder)


def _expect_own(folder: Path) -> None:
    if folder.stat().st_uid != os.geteuid():
        raise Permanent(f"{folder} belongs to another user.", "Name a folder of your own.")


def _expect_reachable(folder: Path) -> None:
    for parent in folder.parents:
        if not parent.stat().st_mode & stat.S_IXOTH:
            raise Permanent(
                f"Only its owner can enter {parent}, and parts of the sandbox run without root's rights.",
                "Name a folder under /tmp.",
            )


def write(path: Path, text: str, mode: int = 0o600) -> Path:
    """Write a file with exactly this mode, whatever the umask."""
    path.touch(0o600)
    path.write_text(text)
    path.chmod(mode)
    return path
