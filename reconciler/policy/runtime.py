"""What the hook's code finds around it: the `slurm` module, the modules beside it, and no way to stdout."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from reconciler.policy import description


@contextlib.contextmanager
def surroundings(module: ModuleType, folder: Path, checkout: Path, messages: list[str]) -> Iterator[None]:
    """Within it, modules in `folder` can be imported, and what the hook tells `slurm` is appended to `messages`."""
    path, modules, caching = sys.path[:], dict(sys.modules), sys.dont_write_bytecode
    # `python -m` puts the current folder on the path, which would let a pull request supply any module.
    sys.path[:] = [*(entry for entry in path if entry and Path(entry).resolve() != checkout), str(folder)]
    sys.path_importer_cache.pop(str(folder), None)
    sys.dont_write_bytecode = True  # __pycache__ would make the checkout unclean.
    own = {"slurm": _slurm(messages), module.__name__: module}
    sys.modules.update(own)
    try:
        with _stdout_to_stderr():
            yield
    finally:
        sys.path[:], sys.dont_write_bytecode = path, caching
        for name in sys.modules.keys() - modules.keys():
            top = name.partition(".")[0]
            if name in own or (top not in modules and ((folder / top).is_dir() or (folder / f"{top}.py").exists())):
                del sys.modules[name]  # So that the next pass of a watch sees its edits.
        sys.modules.update({name: modules[name] for name in own if name in modules})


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
