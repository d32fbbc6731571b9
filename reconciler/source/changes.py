"""Threads that say when a project may have changed. They only ever hasten a look that the interval would bring."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from reconciler.errors import ReconcilerError, Temporary
from reconciler.source.mirror import Mirror

Wake = Callable[[], None]
Complain = Callable[[ReconcilerError], None]

_QUIET_MS = 300
"""Saves that follow each other more closely than this wake once."""
_LONGEST_BURST_MS = 5000


@contextmanager
def saved_files(root: Path, wake: Wake, complain: Complain) -> Iterator[None]:
    import watchfiles

    usual = watchfiles.DefaultFilter()

    def matters(change: watchfiles.Change, path: str) -> bool:
        inner = path.removeprefix(str(root))  # The project itself may lie in a folder that is usually ignored.
        return usual(change, inner) or inner in ("/.git/logs/HEAD", "/.git/index.lock", "/.git/MERGE_HEAD")

    def work(stop: threading.Event) -> None:
        try:
            for _ in watchfiles.watch(
                root,
                watch_filter=matters,
                step=_QUIET_MS,
                debounce=_LONGEST_BURST_MS,
                stop_event=stop,
                ignore_permission_denied=True,
            ):
                wake()
        except (OSError, RuntimeError) as error:
            complain(Temporary(f"Saved files go unnoticed until the next pass: {error}"))

    # Python must not shut down while the thread is inside watchfiles' native code.
    with _thread(work, wait=2):
        yield


@contextmanager
def new_commits(mirror: Mirror, every: float, wake: Wake, complain: Complain) -> Iterator[None]:
    def work(stop: threading.Event) -> None:
        failures = 0
        while not stop.wait(every * 2 ** min(failures, 4)):
            try:
                if mirror.fetch():
                    wake()
                failures = 0
            except ReconcilerError as error:
                failures += 1
                complain(error)

    with _thread(work, wait=1):
        yield


@contextmanager
def _thread(work: Callable[[threading.Event], None], wait: float) -> Iterator[None]:
    stop = threading.Event()
    thread = threading.Thread(target=work, args=(stop,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(wait)
