"""What a watch looks after: a folder or a remote branch, and its clusters, whose connections last across passes."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from reconciler.engine.observe import observe
from reconciler.engine.passes import Report
from reconciler.engine.preview import on_each
from reconciler.engine.watch import SETTLING, Vet
from reconciler.errors import Invalid, ReconcilerError, Temporary
from reconciler.model.plan import Request
from reconciler.planner.news import News
from reconciler.source import changes
from reconciler.source.mirror import Mirror
from reconciler.source.repository import Repository
from reconciler.wiring import operations
from reconciler.wiring.project import Loaded, load_project
from reconciler.wiring.workspace import Workspace

_LONGEST_POLL = 10.0


class Watched:
    def __init__(self, workspace: Workspace, mirror: Mirror | None) -> None:
        self.workspace, self._mirror = workspace, mirror
        self.settling = 0.0 if mirror else SETTLING  # A commit is whole, or not there.
        self.news = News()
        self._last: Loaded | None = None
        self._owner = ""

    def changes(
        self, interval: float, wake: Callable[[], None], complain: Callable[[ReconcilerError], None]
    ) -> AbstractContextManager[None]:
        if self._mirror:
            return changes.new_commits(self._mirror, min(interval, _LONGEST_POLL), wake, complain)
        return changes.saved_files(self.workspace.root, wake, complain)

    def read(self) -> Loaded:
        if self._mirror and self._last and self._mirror.catch_up() == self._last.project.checkout.commit:
            return self._last
        if self._mirror and not self._last:
            self._mirror.catch_up()
        self._check_git_is_idle()
        workspace = self.workspace
        try:
            loaded = load_project(workspace.root, name=workspace.name, config_from=workspace.config_from)
        except Invalid:
            self._check_git_is_idle()  # The likelier cause, and the more useful one to name.
            raise
        self._check_git_is_idle()
        if not self._last or self._last.project != loaded.project:
            self._last = loaded.kept()
        return self._last

    def run_pass(self, source: Loaded, request: Request, vet: Vet | None) -> Report:
        self.workspace.switch_to(source)
        self._learn_old_news(request)
        return operations.one_pass(self.workspace, request, vet=vet)

    def _learn_old_news(self, request: Request) -> None:
        config = self.workspace.config
        if self._owner != config.project:
            self._owner, self.news = config.project, News()
        sites = self.workspace.connect().sites
        unknown = [name for name in sites if not self.news.knows(name)]
        seen, failures = on_each(unknown, lambda name: observe(sites[name], config, request))
        for name, observation in seen.items():
            self.news.start_from(name, observation.stored, observation.findings.rows)
        if len(failures) == len(sites):  # The pass would only fail again, and a refused login may count twice.
            raise next(iter(failures.values()))

    def _check_git_is_idle(self) -> None:
        repository = None if self._mirror else Repository.around(self.workspace.root)
        if repository and (work := repository.unfinished_work()):
            raise Temporary(f"Git is in the middle of {work}.", "Finish it, or abort it.")
