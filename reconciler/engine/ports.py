"""What the engine needs of the world. Planning is handed only the readers, so a dry run has no way to submit."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from reconciler.model.actions import Ending
from reconciler.model.attempt import Attempt, Ticket
from reconciler.model.event import Event
from reconciler.model.job import File, Job, Options
from reconciler.model.layout import Layout
from reconciler.model.ledger import Ledger, Missing, Remains
from reconciler.model.observation import Drop, Record, Row, Survey
from reconciler.model.packages import Build, Environment
from reconciler.model.project import Project
from reconciler.model.publication import Holding, Publication
from reconciler.model.request import Selection
from reconciler.model.submission import Bundle, Forecast, JobUpdate, Read, Receipt, Submission, Target
from reconciler.slurm.capacity import Capacity

_T = TypeVar("_T")

Later = Callable[[], _T]
"""The answer to a question that travels with the next one, and so takes no round trip of its own."""


class SchedulerReader(Protocol):
    def queue(self, peers: Collection[str] = ()) -> list[Row]:
        """Every job of the user that the controller knows. It raises rather than give a part."""

    def accounting(self, attempts: Sequence[Attempt]) -> list[Row]:
        """What accounting has under the attempts' ids, oldest first; nothing where there is none."""

    def objections(self, jobs: Sequence[Job]) -> list[str]:
        """Why some of these jobs could never be submitted this way, each naming the job and the key at fault."""

    def forecast(self, requests: Sequence[Sequence[Options]]) -> list[Forecast]:
        """What Slurm would make of each job, given as the options of its parts. It queues nothing."""

    def capacity(self) -> Capacity: ...

    def max_array_size(self) -> int | None:
        """What every index of an array must be below, if the site tells."""


class Scheduler(SchedulerReader, Protocol):
    def array_limit(self) -> int: ...

    def submit(
        self, submissions: Sequence[Submission], layout: Layout, rate: float | None, progress: Callable[[int], None]
    ) -> list[Receipt]:
        """Asks at most once for each, and tells `progress` the position of each as it is answered."""

    def update(self, updates: Sequence[JobUpdate]) -> list[str]:
        """For each update, why Slurm refused it, or nothing."""

    def cancel(self, targets: Sequence[Target], only_if_queued: bool) -> None: ...


class StorageReader(Protocol):
    def survey(self) -> Survey:
        """All of a survey but the queue."""

    def records(self, layout: Layout, tickets: Collection[Ticket]) -> dict[Ticket, Record]: ...

    def tails(self, paths: Sequence[str], size: int) -> list[str]: ...

    def rows(self, layout: Layout) -> list[bytes]:
        """The copies of ledger rows that were shipped with the jobs."""


class Storage(StorageReader, Protocol):
    def ship(self, layout: Layout, bundles: Iterable[Bundle], read: Read) -> None: ...

    def retire(self, layout: Layout, tickets: Collection[Ticket]) -> None: ...

    def forget_marks(self, layout: Layout, attempts: Collection[Attempt]) -> None: ...

    def forget_secrets(self, layout: Layout, tokens: Collection[str]) -> None: ...


class PackReader(Protocol):
    def dropped(self, layout: Layout, attempts: Collection[Attempt]) -> dict[Ticket, Drop]: ...


class Packs(PackReader, Protocol):
    def drop(self, layout: Layout, endings: Sequence[Ending]) -> None:
        """Takes each point out of its pack, which goes on with the others."""


class BuildReader(Protocol):
    def builds(self, layout: Layout, names: Collection[str]) -> dict[str, Build]:
        """At a glance, which may miss that a purge has taken a part of an environment."""


class Builder(BuildReader, Protocol):
    def start(self, layout: Layout, environment: Environment, variables: Mapping[str, str]) -> Build:
        """Starts a build unless the environment is whole, or on its way. Of racing passes, one does."""


class FileReader(Protocol):
    """The users' own files. A path that is not there is left out of an answer; any other trouble raises."""

    def stamps(self, paths: Collection[str]) -> Later[dict[str, str]]:
        """The size and modification time of each. A folder has the number of its files, and a digest of theirs."""

    def entries(self, paths: Collection[str]) -> dict[str, int]:
        """How many files and folders each comes to, itself included."""


class PublishedReader(Protocol):
    def holdings(self, layout: Layout, targets: Collection[str]) -> Later[dict[str, Holding]]: ...


class Publisher(PublishedReader, Protocol):
    def copy(self, layout: Layout, publications: Sequence[Publication]) -> list[str]:
        """To paths on the cluster. For each, why it failed, or nothing."""

    def upload(self, layout: Layout, publication: Publication, variables: Mapping[str, str], from_runner: bool) -> str:
        """To a URL. Why it failed, in words that hold no credential, or nothing."""


class LedgerReader(Protocol):
    def read(self, layout: Layout) -> Ledger | Missing:
        """May be stale. Only winning a swap shows that it was not."""

    def recall(self, layout: Layout, ledger: Ledger, jobs: Collection[str] | None) -> Ledger:
        """The archived attempts of these jobs, or of all."""


class LedgerStore(LedgerReader, Protocol):
    def swap(self, layout: Layout, ledger: Ledger, archived: Ledger | None = None) -> Ledger | None:
        """Stores `ledger` and returns it as stored, unless its serial is taken. `archived` joins its archive."""

    def remains(self, layout: Layout) -> Remains: ...


class SiteReader(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def scheduler(self) -> SchedulerReader: ...
    @property
    def storage(self) -> StorageReader: ...
    @property
    def ledger(self) -> LedgerReader: ...
    @property
    def builder(self) -> BuildReader | None: ...
    @property
    def packs(self) -> PackReader | None: ...
    @property
    def files(self) -> FileReader | None: ...
    @property
    def publisher(self) -> PublishedReader | None: ...


@dataclass(frozen=True, slots=True)
class Audience:
    """Who is to hear of the events of which jobs."""

    selection: Selection
    hear: Callable[[Sequence[Event]], None]


@dataclass(frozen=True, slots=True)
class Site:
    """One cluster, and the place of its ledger."""

    name: str
    scheduler: Scheduler
    storage: Storage
    ledger: LedgerStore
    audience: Audience | None = field(default=None, kw_only=True)
    builder: Builder | None = field(default=None, kw_only=True)
    packs: Packs | None = field(default=None, kw_only=True)
    files: FileReader | None = None
    publisher: Publisher | None = None
    """Both are None where the cluster is reached by REST alone."""


class Source(Protocol):
    @property
    def project(self) -> Project: ...

    def read(self, file: File) -> Iterable[bytes]: ...

    def descends_from(self, commit: str) -> bool: ...

    def earlier(self, since: str) -> Iterable[Project]:
        """The project at the last few commits that changed it after `since`."""


class Progress(Protocol):
    def __call__(self, cluster: str, done: int, total: int) -> None:
        """So many of a pass's submissions have been answered."""


Secrets = Mapping[str, str]
