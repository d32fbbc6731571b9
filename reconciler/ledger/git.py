"""The ledger in a ref of the project's remote. A push that is not forced is the swap.

All the work happens in a scratch repository, so the user's branches, hooks and working tree play no part.
"""

import os
import re
import secrets
import shutil
import tempfile
import weakref
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from reconciler.errors import OutcomeUnknown, Permanent, ReconcilerError, Temporary
from reconciler.model import codec
from reconciler.model.layout import Layout
from reconciler.model.ledger import Ledger, Missing, Remains
from reconciler.transport.git import Git, Reply

REMOTE = "origin"

_HOW_TO_CONNECT = re.compile(r"(http|credential|ssh|protocol)\.|core\.(sshcommand|askpass|gitproxy)")
_DENIED = re.compile(r"(?i)denied|authentication|could not read Username|\b40[13]\b|declined|not allowed|hidden ref")
_AUTHOR = {f"GIT_{role}_{part}": "reconciler" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
_PATIENCE = 300


class GitLedger:
    """Each commit's tree has `ledger`, `previous` and the parts of the archive. `layout` plays no part here."""

    def __init__(self, root: Path, project: str, cluster: str) -> None:
        self._root = root
        self._prefix, self._cluster = f"refs/reconciler/{project}/", cluster
        self._tip = ""
        self._serial = 0
        """The commit that was last read or written, and the serial of its ledger."""

    def read(self, layout: Layout) -> Ledger | Missing:
        tips = self._fetch()
        if not self._tip:
            return Missing(tuple(tips))
        ledger = codec.decode(self._file("ledger"))
        self._serial = ledger.serial
        return ledger

    def swap(self, layout: Layout, ledger: Ledger, archived: Ledger | None = None) -> Ledger | None:
        if ledger.serial != self._serial + 1:
            return None
        tree = self._tree()
        if "ledger" in tree:
            tree["previous"] = tree["ledger"]
        if archived:
            name, part = codec.encode_archive(archived)
            tree[f"{name}.gz"], ledger = self._store(part), ledger.with_archive(name)
        tree["ledger"] = self._store(codec.encode(ledger, writer=secrets.token_hex(8)))
        listing = "".join(f"100644 blob {blob}\t{name}\n" for name, blob in tree.items()).encode()
        parents = ["-p", self._tip] if self._tip else []
        message = f"Ledger {ledger.serial} [skip ci]"
        commit = self._text(
            "commit-tree", "--no-gpg-sign", *parents, "-m", message, self._text("mktree", stdin=listing)
        )
        if not self._push(commit):
            return None
        self._tip, self._serial = commit, ledger.serial
        return ledger

    def recall(self, layout: Layout, ledger: Ledger, jobs: Collection[str] | None) -> Ledger:
        return codec.decode_archive((self._file(f"{name}.gz") for name in ledger.archive), jobs)

    def remains(self, layout: Layout) -> Remains:
        self._fetch()
        parts = tuple(self._file(name) for name in self._tree() if name.endswith(".gz"))
        return Remains(self._serial, self._file("previous") if self._tip else b"", parts)

    def _fetch(self) -> dict[str, str]:
        """Brings the newest commit alone, as its history would grow without end."""
        tips = self._tips()
        if self._cluster not in tips:
            self._tip, self._serial = "", 0
        elif tips[self._cluster] != self._tip:
            fetch = ("fetch", "--quiet", "--no-tags", "--depth=1", REMOTE, f"+{self._prefix}{self._cluster}:refs/tip")
            if not (reply := self._git.run(*fetch, timeout=_PATIENCE)).ok:
                raise _trouble("read", reply)
            self._tip = self._text("rev-parse", "refs/tip")
        return tips

    def _tips(self) -> dict[str, str]:
        if not (reply := self._git.run("ls-remote", REMOTE, f"{self._prefix}*")).ok:
            raise _trouble("read", reply)
        refs = (line.split("\t") for line in reply.text.splitlines())
        return {ref.removeprefix(self._prefix): commit for commit, ref in refs if ref.startswith(self._prefix)}

    def _push(self, commit: str) -> bool:
        """A push can fail after it has landed, so where the ref points now decides."""
        try:
            reply = self._git.run("push", REMOTE, f"{commit}:{self._prefix}{self._cluster}", timeout=_PATIENCE)
            tip = commit if reply.ok else self._tips().get(self._cluster, "")
        except Temporary as trouble:
            raise OutcomeUnknown(trouble.cause, "Nothing was submitted off the record. Run it again.") from None
        if tip == self._tip and "lock" not in reply.stderr:
            raise _trouble("written", reply)
        return tip == commit

    def _tree(self) -> dict[str, str]:
        entries = (line.split() for line in self._text("ls-tree", self._tip).splitlines()) if self._tip else ()
        return {name: blob for _, kind, blob, name, *_ in entries if kind == "blob"}

    def _file(self, name: str) -> bytes:
        """Nothing if it is not there, which the codec takes for damage."""
        return self._git.run("cat-file", "blob", f"{self._tip}:{name}").stdout

    def _store(self, content: bytes) -> str:
        return self._text("hash-object", "-w", "--stdin", stdin=content)

    def _text(self, *arguments: str, stdin: bytes = b"") -> str:
        return self._git.output(*arguments, stdin=stdin).decode(errors="replace").strip()

    def _url(self) -> str:
        """The push URL serves for reading too: a mirror that lags would make every swap lose."""
        checkout = Git(self._root)
        if not (reply := checkout.run("remote", "get-url", "--push", REMOTE)).ok:
            raise Permanent(
                f"`ledger: git` keeps the ledger in the remote `{REMOTE}`, and {self._root} has none.",
                f"Add it with `git remote add {REMOTE} URL`.",
            )
        is_path = ":" not in reply.text.partition("/")[0]
        top = checkout.run("rev-parse", "--show-toplevel").text
        return os.path.join(top, os.path.expanduser(reply.text)) if is_path else reply.text

    @cached_property
    def _git(self) -> Git:
        """The scratch repository borrows the checkout's ways to connect, where CI puts its token."""
        folder = tempfile.mkdtemp(prefix="reconciler-ledger-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        settings = _settings(Git(self._root))
        kind = dict(settings).get("extensions.objectformat", "sha1")
        Git(Path(folder)).output("init", "--quiet", "--bare", "--template=", f"--object-format={kind}")

        # What holds in the checkout and not here: its own settings, and those of an `includeIf` that matches it.
        for shared in _settings(Git(Path(folder), {"GIT_DIR": folder})):
            with suppress(ValueError):
                settings.remove(shared)
        borrowed = [(key, value) for key, value in settings if _HOW_TO_CONNECT.match(key)]
        borrowed.append((f"remote.{REMOTE}.url", self._url()))
        borrowed += [("core.hooksPath", os.devnull), ("gc.auto", "0"), ("push.gpgSign", "false")]
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        env = {**_AUTHOR, "GIT_CONFIG_COUNT": str(first + len(borrowed))}
        for position, (key, value) in enumerate(borrowed, first):
            env |= {f"GIT_CONFIG_KEY_{position}": key, f"GIT_CONFIG_VALUE_{position}": value}
        return Git(Path(folder), {**env, "GIT_DIR": folder})


def _settings(git: Git) -> list[tuple[str, str]]:
    """A key with no value is true."""
    entries = os.fsdecode(git.run("config", "--includes", "--null", "--list").stdout).split("\0")[:-1]
    return [(key, value if has_value else "true") for key, has_value, value in (e.partition("\n") for e in entries)]


def _trouble(doing: str, reply: Reply) -> ReconcilerError:
    cause = f"The ledger in the remote `{REMOTE}` cannot be {doing}: {reply.stderr[-500:]}"
    if _DENIED.search(reply.stderr):
        return Permanent(cause, f"Whoever applies needs the right to push to refs/reconciler/*. {_how_to_allow()}")
    return Temporary(cause, "Nothing was done on that basis.")


def _how_to_allow() -> str:
    if os.environ.get("GITLAB_CI"):
        return "Turn on Settings > CI/CD > Job token permissions > Allow Git push requests to the repository."
    if os.environ.get("GITHUB_ACTIONS"):
        return "Give the workflow the permission `contents: write`."
    return "A controller's deploy key needs write access."
