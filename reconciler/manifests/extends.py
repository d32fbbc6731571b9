"""`extends`: the shared files that lie under a manifest, or under a cluster's entry."""

from collections.abc import Iterator

from reconciler.manifests import limits
from reconciler.manifests.discover import FOLDER
from reconciler.manifests.document import read_documents
from reconciler.manifests.faults import Faults
from reconciler.manifests.files import PATH_FIX, inside, read_file
from reconciler.manifests.layers import Layer, listed
from reconciler.manifests.schema import Kind, sound_values
from reconciler.manifests.source import Source, Unreadable


class SharedFiles:
    """Reads each file once, however many documents extend it."""

    def __init__(self, source: Source, kind: Kind, faults: Faults) -> None:
        self._source, self._kind, self._faults = source, kind, faults
        self._layers: dict[str, Layer | None] = {}

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(self._layers)

    def under(self, top: Layer) -> tuple[list[Layer], bool]:
        """The layers that `top` extends, lowest first, and whether all of them could be read.

        A file that is reached twice keeps its lowest place, so that it cannot undo a file that extends it.
        """
        found = list(self._below(top, (), set()))
        return [layer for layer in found if layer], None not in found

    def _below(self, layer: Layer, chain: tuple[str, ...], seen: set[str]) -> Iterator[Layer | None]:
        """With None for each fault. `chain` holds the files that led to `layer`."""
        if layer.document.values.get("extends") is not None and "extends" not in layer.values:
            yield None  # The schema has refused it.
        for index, written in enumerate(listed(layer.values.get("extends"))):
            try:
                path = self._checked(written, chain)
                shared = self._read(path)
            except _Fault as fault:
                self._faults.error(layer.document.place("extends", index), *fault.args)
                yield None
            except Unreadable as error:
                self._faults.error(layer.document.place("extends", index), f"`{written}` {error}.", PATH_FIX)
                yield None
            else:
                if path not in seen:
                    seen.add(path)
                    yield from self._below(shared, (*chain, path), seen) if shared else ()
                    yield shared

    def _checked(self, written: str, chain: tuple[str, ...]) -> str:
        if "${{" in written:
            raise _Fault("`extends` cannot depend on the matrix.", "Use `${{ matrix.KEY }}` inside the shared file.")
        path = inside(written)
        if path.startswith(f"{FOLDER}/"):
            raise _Fault(f"`{written}` is under {FOLDER}/, where every file is a job.", "Move it to another folder.")
        if path in chain:
            circle = " → ".join((*chain[chain.index(path) :], path))
            raise _Fault(f"These files extend each other: {circle}.", "Remove one of those `extends`.")
        if len(chain) == limits.NESTING:
            raise _Fault(f"`extends` passes the limit of {limits.NESTING} levels.", "Name the files in one list.")
        return path

    def _read(self, path: str) -> Layer | None:
        """None if the file has reported its own fault."""
        if path not in self._layers:
            content = read_file(self._source, path, limits.MANIFEST_BYTES)
            self._layers[path] = self._parse(path, content)
        return self._layers[path]

    def _parse(self, path: str, content: bytes) -> Layer | None:
        if not (documents := read_documents(path, content, self._faults)):
            return None
        document, *others = documents
        for extra in others:
            self._faults.error(extra.place(), "A shared file holds one document.", "Give each a file of its own.")
        return Layer(sound_values(self._kind, document.values, document, self._faults), document, is_own=True)


class _Fault(Exception):
    """A message and a fix."""
