"""What the controller's job does: fetch the branch and make one pass, or else tend the last commit that was good."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from reconciler.commands.controller.alarm import Alarm
from reconciler.commands.reconcile import reconcile
from reconciler.engine.journal import Overtaken
from reconciler.errors import Permanent, ReconcilerError, Temporary
from reconciler.model.controller import Installation, LastPass, folder_of
from reconciler.model.job import variable_name
from reconciler.model.plan import Report
from reconciler.model.request import Mode, Request, Selection
from reconciler.planner.guards import Rollback
from reconciler.source.clone import Clone
from reconciler.workspace.workspace import Workspace


class Audience(Protocol):
    def passed(self, workspace: Workspace, report: Report, mode: Mode) -> None: ...

    def trouble(self, error: ReconcilerError) -> None: ...


class Turn:
    """Slurm runs one job of a controller at a time, so nothing else uses its folder meanwhile."""

    def __init__(self, folder: Path, audience: Audience) -> None:
        self._folder, self._audience = folder, audience
        self._unfinished = folder / "private/unfinished"
        if not (installation := Installation.decode(_content(folder / "installation.json"))):
            raise Permanent(f"No controller is installed in {folder}.", "Run `reconciler controller install`.")
        self._installation = installation
        self._clone = Clone(folder / "private/clone", installation.ref)
        self._alarm = Alarm(folder, self._environment())

    def take(self) -> None:
        """Leaves how it went in `last.json`, for `status`."""
        last = self._fetch_and_pass()
        draft = self._folder / "last.new"
        draft.write_bytes(replace(last, ended=int(time.time())).encode())
        draft.replace(self._folder / "last.json")

    def _fetch_and_pass(self) -> LastPass:
        """`unfinished` has the step at which each of the last two passes died, if they did."""
        self._clone.unlock()
        begun = _content(self._unfinished).decode().split()
        if len(begun) > 1:
            self._alarm.sound("unfinished", "Its passes crash, or run out of time.")
        # The newest commit may be what killed the last pass, as by a policy that hangs. Or it may be the cure.
        if begun[-1:] == ["newest"]:
            self._begin("good", begun)
            self._tend("")
        self._begin("newest", begun)
        last = self._apply_newest()
        self._unfinished.unlink(missing_ok=True)
        return last

    def _begin(self, step: str, begun: Sequence[str]) -> None:
        with suppress(OSError):
            self._unfinished.write_text("\n".join([*begun[-1:], step]))

    def _apply_newest(self) -> LastPass:
        newest = ""
        try:
            newest = self._clone.fetch()
            self._pass(newest, "reconcile")
        except Overtaken as error:  # Another pass is doing the work.
            self._audience.trouble(error)
            return LastPass(commit=self._clone.good())
        except ReconcilerError as error:
            self._audience.trouble(error)
            cause = _first_lines(error)
            last = self._tend(f"Commit {newest[:10]} was not applied: {cause}" if newest else cause)
            if not isinstance(error, Temporary) or self._had_trouble():
                self._alarm.sound(newest or "remote", last.trouble)
            return last
        self._clone.mark_good(newest)
        self._alarm.clear(newest)
        return LastPass(commit=newest)

    def _had_trouble(self) -> bool:
        before = LastPass.decode(_content(self._folder / "last.json"))
        return bool(before and before.trouble)

    def _tend(self, trouble: str) -> LastPass:
        if not (good := self._clone.good()):
            return LastPass(trouble=trouble)
        try:
            self._pass(good, "tend")
        except ReconcilerError as error:
            # Another runner has applied a later commit. One that was never merged is not for the controller to run.
            if isinstance(error, Rollback) and self._clone.is_merged(error.applied):
                self._clone.mark_good(error.applied)
                return self._tend(trouble)
            self._audience.trouble(error)
            if _first_lines(error) not in trouble:
                trouble += f" Nor could {good[:10]} be tended: {_first_lines(error)}"
            return LastPass(trouble=trouble)
        return LastPass(commit=good, tended=True, trouble=trouble)

    def _pass(self, commit: str, mode: Mode) -> None:
        installation, cluster = self._installation, self._installation.cluster
        self._clone.check_out(commit)
        root = self._clone.git.folder / installation.folder
        if not (root / "reconciler.yaml").exists():
            raise Permanent(f"It has no {installation.folder}reconciler.yaml.", "Commit and push the project.")
        with Workspace(root, installation.namespace, environ=self._environment()) as workspace:
            elsewhere = Temporary("A controller reaches only its own cluster.")
            workspace.resting = {name: elsewhere for name in workspace.config.clusters if name != cluster}
            self._check_place(workspace.connect())
            report = reconcile(workspace, Request(Selection(clusters=(cluster,)), mode))
            self._audience.passed(workspace, report, mode)
        for error in report.failures.values():
            raise error

    def _check_place(self, workspace: Workspace) -> None:
        """Under another name or root every job would run again, beside the old ones and out of `remove`'s reach."""
        site = workspace.sites.get(self._installation.cluster)
        if not site or Path(folder_of(site.storage.survey().layout)) != self._folder:
            raise Permanent(
                "It changes `project`, `root` or the cluster's name.",
                "Change it back, or remove the controller under the old settings and install it under the new.",
            )

    def _environment(self) -> dict[str, str]:
        """The secrets stay out of the process's own, which every job would inherit."""
        secrets = {path.name: os.fsdecode(path.read_bytes()) for path in (self._folder / "private/secrets").glob("*")}
        return {**secrets, f"RECONCILER_{variable_name(self._installation.cluster)}_TRANSPORT": "local"}


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _first_lines(error: ReconcilerError) -> str:
    return " ".join([*error.cause.splitlines()[:3], error.fix]).strip()
