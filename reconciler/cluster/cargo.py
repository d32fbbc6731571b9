"""Sorts what bundles hold into the files of two archives: one for `root`, and then one for `work_root`."""

from collections.abc import Iterable, Iterator

from reconciler.cluster.archives import Entry
from reconciler.model.job import File
from reconciler.model.layout import Layout, mode_of
from reconciler.model.submission import Bundle, Read
from reconciler.script.quoting import words


class Cargo:
    def __init__(self, layout: Layout) -> None:
        self._root = layout.root
        self._under_base: list[Entry] = []
        self.files: dict[str, File] = {}
        """Those of the repository. All are known once `for_root` has ended."""

    def for_root(self, bundles: Iterable[Bundle]) -> Iterator[Entry]:
        """It ends with the list of all the folders, for `unpack` in storage.sh."""
        seen, folders = set[str](), set[str]()
        for bundle in bundles:
            self.files.update(bundle.files)
            folders.update(bundle.folders)
            for entry in _texts(bundle, seen):
                seen.add(entry.path)
                if entry.path.startswith(f"{self._root}/"):
                    yield entry
                else:
                    self._under_base.append(entry)
        if folders:
            yield _entry(f"{self._root}/.folders", words(sorted(folders)).encode(errors="surrogateescape"), 0o644)

    def for_base(self, absent: Iterable[str], read: Read) -> Iterator[Entry]:
        """`absent` are those of `files` that the cluster lacks."""
        for path in absent:
            file = self.files[path]
            yield Entry(path, file.size, read(file), 0o555 if file.executable else 0o444)
        yield from self._under_base


def _texts(bundle: Bundle, but: set[str]) -> Iterator[Entry]:
    yield from (_entry(path, text, mode_of(path)) for path, text in bundle.texts.items() if path not in but)
    yield from (_entry(path, text, 0o600) for path, text in bundle.secrets.items() if path not in but)


def _entry(path: str, text: bytes, mode: int) -> Entry:
    return Entry(path, len(text), [text], mode)
