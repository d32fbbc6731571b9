"""Copies to object storage by rclone, which runs on the login node, or here on what is streamed from there."""

import os
import re
import shutil
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import suppress

from reconciler.transport.shell import Shell

_BACKENDS = {"s3": "s3", "gs": "gcs", "az": "azureblob"}
_PATIENCE = 24 * 3600
_NOT_FOUND = 3
_PIECE = 16 << 20
_FLAGS = "--quiet", "--log-format=", "--retries=1", "--low-level-retries=3", "--contimeout=15s", "--timeout=2m"
"""The next pass tries again, so this one need not wait long for a server that is down."""
_DEFAULTS = {
    "RCLONE_S3_ENV_AUTH": "true",
    "RCLONE_S3_NO_CHECK_BUCKET": "true",
    "RCLONE_GCS_ENV_AUTH": "true",
    "RCLONE_GCS_BUCKET_POLICY_ONLY": "true",
    "RCLONE_AZUREBLOB_ENV_AUTH": "true",
}
_AS_RCLONE_NAMES_THEM = {
    "AWS_ACCESS_KEY_ID": "RCLONE_S3_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY": "RCLONE_S3_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN": "RCLONE_S3_SESSION_TOKEN",
    "AWS_REGION": "RCLONE_S3_REGION",
    "AWS_ENDPOINT_URL": "RCLONE_S3_ENDPOINT",
    "AWS_ENDPOINT_URL_S3": "RCLONE_S3_ENDPOINT",
    "AZURE_STORAGE_ACCOUNT": "RCLONE_AZUREBLOB_ACCOUNT",
    "AZURE_STORAGE_KEY": "RCLONE_AZUREBLOB_KEY",
}
_SECRET_NAME = re.compile("KEY|SECRET|TOKEN|PASS|CREDENTIAL|SAS")


class CopyFailed(Exception):
    """Its text may hold a credential."""


def remote(url: str) -> str:
    scheme, _, rest = url.partition("://")
    return f":{_BACKENDS[scheme]}:{rest}"


class Rclone(ABC):
    def __init__(self, shell: Shell, script: str, variables: Mapping[str, str]) -> None:
        self._shell, self._script = shell, script
        named = {theirs: variables[usual] for usual, theirs in _AS_RCLONE_NAMES_THEM.items() if variables.get(usual)}
        provider = "Other" if "RCLONE_S3_ENDPOINT" in {**named, **variables} else "AWS"
        self._variables = {**_DEFAULTS, "RCLONE_S3_PROVIDER": provider, **named, **variables}

    @abstractmethod
    def _run(self, *args: str) -> tuple[int, bytes, bytes]:
        """Its exit code, stdout and stderr."""

    @abstractmethod
    def put_file(self, source: str, size: int, target: str) -> None:
        """An object appears whole or not at all."""

    @abstractmethod
    def _put_files(self, source: str, files: Mapping[str, int], target: str) -> None: ...

    def put_folder(self, source: str, files: Mapping[str, int], target: str) -> None:
        """Object storage renames nothing. So all is uploaded beside the target, and then copied within the store."""
        stage = f"{target}.publishing"
        if not self.is_empty(stage):
            self._call("delete", stage)
        if files:
            self._put_files(source, files, stage)
            self._call("sync", "--ignore-times", stage, target)
        self._call("delete", stage if files else target)

    def is_empty(self, target: str) -> bool:
        return not self._call("lsf", "--max-depth=1", f"{target}/", may_lack=True)

    def without_secrets(self, text: str) -> str:
        values = {value for name, value in self._variables.items() if value and _SECRET_NAME.search(name.upper())}
        for value in sorted(values, key=len, reverse=True):
            text = text.replace(value, "***")
        last = text.strip().rpartition("\n")[2]
        return re.sub(r"://[^/\s]*@", "://", last)[-400:] or "the copy failed"

    def _call(self, *args: str, may_lack: bool = False) -> bytes:
        status, stdout, stderr = self._run(*_FLAGS, *args)
        if status and not (may_lack and status == _NOT_FOUND):
            raise CopyFailed(stderr.decode(errors="replace"))
        return stdout


class FromCluster(Rclone):
    def put_file(self, source: str, size: int, target: str) -> None:
        self._call("copyto", "--copy-links", "--no-check-dest", source, target)

    def _put_files(self, source: str, files: Mapping[str, int], target: str) -> None:
        self._call("copy", "--copy-links", "--no-check-dest", source, target)

    def _run(self, *args: str) -> tuple[int, bytes, bytes]:
        entries = (*(f"{name}={value}" for name, value in self._variables.items()), ".end")
        stdin = b"".join(os.fsencode(entry) + b"\0" for entry in entries)
        reply = self._shell.run(self._script, "with_rclone", *args, stdin=stdin, timeout=_PATIENCE)
        return reply.status, reply.stdout, reply.stderr


class FromRunner(Rclone):
    def __init__(self, shell: Shell, script: str, variables: Mapping[str, str]) -> None:
        super().__init__(shell, script, {**os.environ, **variables})

    def put_file(self, source: str, size: int, target: str) -> None:
        """rclone would take a stream that was cut for the whole file. So it is killed, unless all has come."""
        command = self._command(*_FLAGS, "rcat", f"--size={size}", target)
        with tempfile.TemporaryFile() as said:
            rclone = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=said, stderr=said, env=self._variables)
            assert rclone.stdin
            try:
                with suppress(BrokenPipeError):  # It has ended, and says why.
                    rclone.stdin.writelines(self._pieces(source, size))
            except BaseException:
                rclone.kill()
                raise
            finally:
                rclone.communicate()
            if rclone.returncode:
                said.seek(0)
                raise CopyFailed(said.read().decode(errors="replace"))

    def _pieces(self, source: str, size: int) -> Iterator[bytes]:
        """One request for each, since a link buffers all that comes faster than the store takes it."""
        for offset in range(0, size, _PIECE):
            wanted = min(_PIECE, size - offset)
            reply = self._shell.run(self._script, "piece", source, str(offset), str(wanted), timeout=600)
            if reply.status or len(reply.stdout) != wanted:
                raise CopyFailed(reply.stderr.decode(errors="replace") or f"{source} changed while it was being copied")
            yield reply.stdout

    def _put_files(self, source: str, files: Mapping[str, int], target: str) -> None:
        for path, size in files.items():
            self.put_file(path, size, target + path.removeprefix(source))

    def _run(self, *args: str) -> tuple[int, bytes, bytes]:
        done = subprocess.run(self._command(*args), stdin=subprocess.DEVNULL, capture_output=True, env=self._variables)
        return done.returncode, done.stdout, done.stderr

    def _command(self, *args: str) -> list[str]:
        if not (program := shutil.which("rclone")):
            raise CopyFailed("rclone is not on the PATH of the machine that runs reconciler")
        return [program, *args]
