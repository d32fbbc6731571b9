"""The storage of a cluster that is reached by REST, and whose files go over SSH."""

from dataclasses import replace

from reconciler.cluster.slurmrestd import Slurmrestd
from reconciler.cluster.storage import Storage
from reconciler.model.observation import Survey
from reconciler.transport.shell import Shell


class RestStorage(Storage):
    def __init__(self, shell: Shell, project: str, server: Slurmrestd) -> None:
        super().__init__(shell, project)
        self._server = server

    def survey(self) -> Survey:
        """Jobs belong to the token's user, whoever logs in for the files."""
        survey, user = super().survey(), self._server.user
        return survey if user == self._server.owner else replace(survey, visitor=user)
