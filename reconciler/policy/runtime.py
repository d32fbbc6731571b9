"""What the hook's code finds around it: the `slurm` module, the modules beside it, and no way to stdout."""

import contextlib
import os
import posixpath
import sys
from collections.abc import Iterator, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

from reconciler.manifests import limits
from reconciler.manifests.files import read_file
from reconciler.manifests.source import Source
from reconciler.policy import description


class Modules(MetaPathFinder, Loader):
    """Imports from the hook's own source, which under --config-from is a trusted commit and not the working tree."""

    def __init__(self, source: Source, folder: str, root: Path) -> None:
        self._source, self._folder, self._root = source, folder, root
        self.loaded: dict[str, str] = {}
        """Paths, by module name."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        base = posixpath.join(self._folder, *name.split("."))
        for file, is_package in ((f"{base}/__init__.py", True), (f"{base}.py", False)):
            if self._source.find(file):
                return ModuleSpec(name, self, origin=file, is_package=is_package)
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ and module.__spec__.origin
        self.run(module, module.__spec__.origin)

    def run(self, module: ModuleType, path: str) -> None:
        code = compile(read_file(self._source, path, limits.SCRIPT_BYTES), path, "exec", dont_inherit=True)
        self.loaded[module.__name__] = path
        sys.modules[module.__name__] = module
        module.__file__ = str(self._root / path)
        exec(code, module.__dict__)


@contextlib.contextmanager
def surroundings(modules: Modules, root: Path, messages: list[str]) -> Iterator[None]:
    """Within it, what the hook tells `slurm` is appended to `messages`."""
    path, displaced = sys.path[:], sys.modules.get("slurm")
    # `python -m` puts the current folder on the path, which would let a pull request supply any module.
    sys.path[:] = [entry for entry in path if Path(entry).resolve() not in (root.resolve(), Path.cwd())]
    sys.modules["slurm"] = _slurm(messages)
    sys.meta_path.append(modules)
    try:
        with _stdout_to_stderr():
            yield
    finally:
        sys.meta_path.remove(modules)
        sys.path[:] = path
        for name in (*modules.loaded, "slurm"):
            sys.modules.pop(name, None)
        if displaced:
            sys.modules["slurm"] = displaced


def _slurm(messages: list[str]) -> ModuleType:
    def say(message: object, *arguments: object) -> None:
        messages.append(str(message) % arguments if arguments else str(message))

    module = ModuleType("slurm")
    vars(module).update(dict.fromkeys(("user_msg", "info", "error", "log_user", "log_info", "log_error"), say))
    vars(module).update(SUCCESS=0, ERROR=-1, FAILURE=-1)
    for name in ("INFINITE", "MEM_PER_CPU", "NICE_OFFSET", "NO_VAL", "NO_VAL16", "NO_VAL64"):
        setattr(module, name, getattr(description, name))
    return module


@contextlib.contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """The descriptor too, for programs that the hook starts."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)
