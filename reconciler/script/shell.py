"""The lines that go before a user's own bash: traps that explain a failure, and that leave signals to its programs."""

import re
from functools import cache

EXPLAIN_FAILURES = """set -E; trap '_explain $? "$BASH_COMMAND" "${PIPESTATUS[@]}"' ERR; _explain() {
[[ $- != *e* || $BASH_SUBSHELL != 0 ]] && return
local what="\\`$2\\`"; (($# < 4)) || what="the pipeline that ends in $what (${*:3})"
echo "reconciler: $what gave exit code $1, which under set -eo pipefail ends the work" >&2; }"""
"""Bash says nothing when `-e` ends it, and many a command fails without a word."""

_FOR_PROGRAMS = ("HUP", "INT", "QUIT", "USR1", "USR2", "ALRM", "XCPU")
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|[<>]&""", re.DOTALL)
_MORE_COMMANDS = re.compile(r"[\n;&(`]|\|\||\b(source|eval)\b|^\s*\. ")


def guard(run: str, checkpoint: str, as_task: bool) -> str:
    """A trap makes the shell wait for the program in hand, which may be saving its state.

    After TERM, or the WINCH that comes with a checkpoint, it starts nothing more, and must not pass for finished.
    It has no trap for the checkpoint signal itself, which would look like a handler of the user's.
    """
    return _traps(checkpoint, as_task, _is_one_command(run))


@cache
def _traps(checkpoint: str, as_task: bool, is_one_command: bool) -> str:
    stops = [name for name in ("TERM", "WINCH" if checkpoint else "") if name and name != checkpoint]
    passes = [name for name in _FOR_PROGRAMS if as_task and name != checkpoint]
    if is_one_command:
        return f"trap : {' '.join(stops + passes)}"
    return f"trap 'exit 143' {' '.join(stops)}" + f"; trap : {' '.join(passes)}" * bool(passes)


def _is_one_command(run: str) -> bool:
    """Whether nothing comes after the first pipeline, so that its exit code can stand. In doubt, something does."""
    return "#" not in run and not _MORE_COMMANDS.search(_QUOTED.sub("_", run))
