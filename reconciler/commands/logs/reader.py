"""Finds the logs of attempts, and hands on each of their bytes once."""

import posixpath
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple, Protocol

from reconciler.cluster import jobs
from reconciler.cluster.logs import LogFiles, Place
from reconciler.commands.job_history import JobHistory
from reconciler.commands.logs.paths import log_paths
from reconciler.errors import Permanent
from reconciler.model.attempt import Attempt
from reconciler.slurm import filenames
from reconciler.workspace.workspace import Workspace

Stream = Literal["stdout", "stderr"]


class Log(NamedTuple):
    cluster: str
    path: str
    name: str
    """Of the member."""
    stream: Stream = "stdout"
    may_be_absent: bool = False


class Output(Protocol):
    def write(self, log: Log, data: bytes) -> None: ...

    def end(self, log: Log) -> None:
        """The log will not grow."""

    def tell(self, note: str) -> None: ...


class Reader:
    """`lines` starts the first logs of each member so many lines before their end."""

    def __init__(self, workspace: Workspace, streams: Sequence[Stream], lines: int | None, output: Output) -> None:
        self._workspace, self._streams, self._lines, self._output = workspace, streams, lines, output
        self._places: dict[tuple[str, str], Place] = {}
        self._begun: set[str] = set()
        self._told: set[str] = set()

    def logs_of(self, attempts: Sequence[tuple[JobHistory, Attempt]]) -> list[list[Log]]:
        """For each attempt. Where one file has both streams, it is one log."""
        paths = {stream: self._paths(attempts, stream) for stream in self._streams}
        logs = []
        for n, (history, attempt) in enumerate(attempts):
            streams = {paths[stream][n]: stream for stream in reversed(self._streams)}
            own = (
                Log(history.cluster, path, history.name, s, _may_be_absent(attempt, s)) for path, s in streams.items()
            )
            logs.append(sorted(own, key=lambda log: log.stream, reverse=True))
        return logs

    def build_log(self, history: JobHistory) -> Log:
        self.tell(
            f"{history.name} is held back by the build of its packages. This is {history.build_log}.",
            once=history.build_log,
        )
        return Log(history.cluster, history.build_log, history.name, may_be_absent=True)

    def read(self, logs: Iterable[Log], ended: Collection[Log] = ()) -> list[Log]:
        """What is new in each. Gives those that are not there, though they should be."""
        by_cluster: dict[str, dict[str, Log]] = {}
        for log in logs:
            by_cluster.setdefault(log.cluster, {}).setdefault(log.path, log)
        absent = [log for name, own in by_cluster.items() for log in self._read(name, list(own.values()), ended)]
        return [log for log in absent if not log.may_be_absent]

    def tell(self, note: str, once: str = "") -> None:
        """Nothing is told twice. `once` names the news, if its words may differ."""
        if (once or note) not in self._told:
            self._told.add(once or note)
            self._output.tell(note)

    def _read(self, cluster: str, logs: Sequence[Log], ended: Collection[Log]) -> list[Log]:
        files = LogFiles(self._workspace.shell(cluster))
        self._find_starts(files, logs)
        absent = []

        def take(n: int, data: bytes) -> None:
            self._output.write(logs[n], data)

        def done(n: int, result: str) -> None:
            if result == "absent":
                absent.append(logs[n])
            elif result == "rewritten":
                self._output.end(logs[n])
                self._output.tell(f"The log of {logs[n].name} was started anew.")
                anew.append(logs[n])
            elif logs[n] in ended:
                self._output.end(logs[n])

        anew: list[Log] = []
        files.read([self._places.setdefault((cluster, log.path), Place(log.path)) for log in logs], take, done)
        self._places |= {(cluster, log.path): Place(log.path) for log in anew}
        return absent + (self._read(cluster, anew, ended) if anew else [])

    def _find_starts(self, files: LogFiles, logs: Sequence[Log]) -> None:
        first = [log for log in logs if log.name not in self._begun and (log.cluster, log.path) not in self._places]
        if first and self._lines is not None:
            places = files.last_lines([log.path for log in first], self._lines)
            self._places |= {(log.cluster, log.path): place for log, place in zip(first, places, strict=True)}
        self._begun.update(log.name for log in logs)

    def _paths(self, attempts: Sequence[tuple[JobHistory, Attempt]], stream: Stream) -> list[str]:
        paths: dict[int, str] = {}
        for cluster, survey in {history.cluster: history.survey for history, _ in attempts}.items():
            own = {n: attempt for n, (history, attempt) in enumerate(attempts) if history.cluster == cluster}
            found = log_paths(self._workspace.sites[cluster], survey, list(own.values()), stream == "stderr")
            for (n, attempt), path in zip(own.items(), found, strict=True):
                pattern = (stream == "stderr" and attempt.stderr) or attempt.stdout
                is_unknown = attempt.adopted and filenames.needs_record(pattern, attempt)
                paths[n] = self._adopted_path(cluster, attempt, pattern) if is_unknown else path
        return [paths[n] for n in range(len(attempts))]

    def _adopted_path(self, cluster: str, attempt: Attempt, pattern: str) -> str:
        """Such a job has no wrapper to keep a record, so only Slurm can fill in the pattern."""
        details = jobs.describe(self._workspace.shell(cluster), attempt.slurm_id).get(attempt.slot)
        if not (details and details.start):
            raise Permanent(f"Slurm has forgotten what {pattern} stood for.", f"Look in {attempt.workdir}.")
        return posixpath.join(attempt.workdir, filenames.expand(pattern, attempt, details.user, details.start))


def _may_be_absent(attempt: Attempt, stream: Stream) -> bool:
    """The wrapper removes its own stderr log if the work succeeds and has left it empty."""
    is_removed = attempt.stderr.endswith(f"/{attempt.token}.%a.err") and attempt.outcome in ("succeeded", "")
    return stream == "stderr" and (is_removed or attempt.stderr == "/dev/null")
