"""A project on disk together with its clusters, which is what every command starts from."""

import logging
import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn, Self, cast

from reconciler.engine.ports import Site, Storage
from reconciler.errors import Invalid, ReconcilerError
from reconciler.model.project import Config, Project
from reconciler.model.request import Request
from reconciler.notify import WEBHOOK
from reconciler.planner.selection import widened
from reconciler.transport.settings import variable
from reconciler.transport.shell import Shell
from reconciler.workspace.project import Loaded, find_root, load_config, load_project
from reconciler.workspace.sites import open_site

if TYPE_CHECKING:
    from reconciler.notify.webhook import Webhook


class _Failing:
    """Stands in for a cluster's storage, which every look at the cluster begins with."""

    def __init__(self, error: ReconcilerError) -> None:
        self._error = error

    def __getattr__(self, name: str) -> NoReturn:
        raise self._error.with_traceback(None)


class Workspace:
    """Reads and connects on first use. Close it, or use it in a `with`, to end its connections."""

    def __init__(
        self, folder: Path, name: str = "", config_from: str = "", environ: Mapping[str, str] = os.environ
    ) -> None:
        self.environ = environ
        """Has the jobs' secrets, and what overrides the connections' settings."""
        self.root = find_root(folder)
        self.name, self.config_from = name, config_from
        self.resting: Mapping[str, ReconcilerError] = {}
        """Clusters that are not to be tried for now, with the failure that stands in for their answer."""
        self.complain: Callable[[str], None] = logging.getLogger("reconciler").warning
        """Hears why the webhook did not take a message."""
        self._closing = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._closing.close()
        if webhook := vars(self).pop("webhook", None):
            webhook.close()

    @cached_property
    def webhook(self) -> "Webhook | None":
        if not (url := variable(self.environ, WEBHOOK)):
            return None
        from reconciler.notify.webhook import Webhook

        return Webhook(url, self.complain)

    @cached_property
    def config(self) -> Config:
        """`reconciler.yaml` alone, for commands that must work while a manifest is broken."""
        try:
            return load_config(self.root, name=self.name, config_from=self.config_from)
        except Invalid:
            return self.project.config  # Raises too, with the manifests' faults as well.

    @cached_property
    def source(self) -> Loaded:
        return load_project(self.root, name=self.name, config_from=self.config_from)

    def switch_to(self, source: Loaded) -> bool:
        """Takes another reading of the project. Says whether its clusters are the same, whose connections then last."""
        old, new = vars(self).get("config"), source.project.config
        same = old and (old.project, old.clusters, old.ledger) == (new.project, new.clusters, new.ledger)
        self.config, self.source = new, source
        # A local shell that is already running has not been told to hide a secret that is declared only now.
        if not same or not self.secret_names() <= self._hidden:
            self._closing.close()
            vars(self).pop("_opened", None)
            self._hidden |= {cluster.token_env for cluster in new.clusters.values() if cluster.transport == "rest"}
        return bool(same)

    @property
    def project(self) -> Project:
        return self.source.project

    @property
    def sites(self) -> Mapping[str, Site]:
        return {
            name: replace(site, storage=cast(Storage, _Failing(self.resting[name]))) if name in self.resting else site
            for name, (site, _) in self._opened.items()
        }

    def shell(self, cluster: str) -> Shell:
        return self._opened[cluster][1]

    def secrets(self) -> dict[str, str]:
        """The declared secrets that are set. CI passes an undefined one as empty."""
        return {name: value for name in self.secret_names() if (value := self.environ.get(name))}

    def start_logins(self, *, may_fork: bool = False) -> None:
        """In the background. See `Shell.warm`."""
        for name, (_, shell) in self._opened.items():
            if shell.connection.transport in ("ssh", "openssh") and name not in self.resting:
                shell.warm(may_fork=may_fork)

    def connect(self) -> Self:
        """Starts the logins, so that they overlap with reading the manifests, and then reads those."""
        self.start_logins()
        self._hidden.update(self.secret_names())
        return self

    def widened(self, request: Request) -> Request:
        """With the jobs that `with_needs` adds to its selection."""
        if not request.selection.with_needs:
            return request
        return replace(request, selection=widened(request.selection, self.connect().project.jobs, request.indices))

    def secret_names(self) -> set[str]:
        return {name for job in self.project.jobs for name in job.handling.secrets}

    @cached_property
    def _hidden(self) -> set[str]:
        return {cluster.token_env for cluster in self.config.clusters.values() if cluster.transport == "rest"}

    @cached_property
    def _opened(self) -> dict[str, tuple[Site, Shell]]:
        return {
            name: open_site(self.config, cluster, self.root, self.environ, self._hidden, self._closing)
            for name, cluster in self.config.clusters.items()
        }
