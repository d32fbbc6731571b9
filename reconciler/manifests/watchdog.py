"""A job's `watchdog`, and the paths that it and `checkpoint` look at."""

import re
import warnings

from reconciler.manifests.document import KeyPath, Values
from reconciler.manifests.layers import Origin, is_off
from reconciler.model.job import Job, Watchdog
from reconciler.model.layout import IN_STATE
from reconciler.slurm.units import parse_duration

_ONLY_IN_PYTHON = re.compile(r"(?<!\\)(?:\\\\)*(\\[uUN]|\(\?[a-zA-Z]*[auL]|\{,[0-9]+\}|\[:[a-z]+:\](?!.*\]))")
_LINE_END = re.compile(r"(?<!\\)(?:\\\\)*\\[nr](?![?*|)]|[^\[]*\])")
_NOT_EXPANDED = re.compile(r"[$*]|%[Ajx]|^~[^/]|^[a-z0-9]+://")


def read_watchdog(values: Values, origin: Origin) -> Watchdog | None:
    written = values.get("watchdog", "false")
    if is_off(written):
        return None
    keys: Values = written if isinstance(written, dict) else {"silence": written}
    if "silence" not in keys:
        origin.error(("watchdog",), "`watchdog` lacks `silence`.", "Say how long is too long, such as `silence: 15m`.")
        return None
    silence = _seconds(keys["silence"], ("watchdog", "silence") if keys is written else ("watchdog",), origin)
    return Watchdog(
        silence=silence,
        first=_seconds(keys["first"], ("watchdog", "first"), origin) if "first" in keys else silence,
        progress=_pattern(keys.get("progress", ""), origin),
        file=read_path(keys.get("file", ""), ("watchdog", "file"), origin),
    )


def read_path(text: str, key: KeyPath, origin: Origin) -> str:
    path = re.sub(r"^\$\{RECONCILER_STATE\}", IN_STATE, text)
    if _NOT_EXPANDED.search(re.sub(rf"^{re.escape(IN_STATE)}(/|$)", "", path)):
        fix = f"Write one path: in the work folder, under {IN_STATE} or ~/, or absolute. Only %a is expanded."
        origin.error(key, f"`{'.'.join(map(str, key))}` cannot be {text!r}.", fix)
    return path


def check_logs(job: Job, origin: Origin) -> None:
    """A watchdog that cannot see the output would end healthy work."""
    if job.handling.watchdog is None or job.handling.watchdog.file:
        return
    parts = job.work.components
    options = {**(parts[0].options if parts else {}), **job.options}
    output = options.get("output", "log")
    is_discarded = all(log.lower() in ("/dev/null", "none") for log in (output, options.get("error", output)))
    if is_discarded or any("output" in (step or ()) for step in (job.work.srun, *(part.srun for part in parts))):
        cause = "`watchdog` reads the job's logs, and this job's output goes elsewhere."
        origin.error(("watchdog",), cause, "Name a file that it writes in `watchdog.file`, or take `output` out.")


def _seconds(text: str, key: KeyPath, origin: Origin) -> int:
    name = ".".join(map(str, key))
    try:
        seconds = parse_duration(f"{text}s" if text.isdigit() else text)
    except ValueError as error:
        origin.error(key, f"Bad value for `{name}`: {error}.")
        return 0
    if not seconds:
        origin.error(key, f"`{name}` cannot be {text}.", "Write 1s or more. `watchdog: false` turns it off.")
    elif text.isdigit():
        origin.faults.warn(origin.place(*key), f"`{name}` is read as {text} seconds.", f"Write {text}s or {text}m.")
    return seconds or 0


def _pattern(text: str, origin: Origin) -> str:
    """The job matches it with `grep -P`, whose language is nearly Python's."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Of `[[:digit:]]`, which grep knows.
            re.compile(text)
        if found := _ONLY_IN_PYTHON.search(text):
            raise re.error(f"grep -P does not know `{found[1]}`")
    except (re.error, OverflowError, RecursionError) as error:
        fix = r"Write a regular expression in single quotes, such as 'step \d+'."
        origin.error(("watchdog", "progress"), f"`watchdog.progress` is not a valid pattern: {error}.", fix)
    if _LINE_END.search(text):
        cause = "`watchdog.progress` asks for a line's end, which is no part of the line, and so may never match."
        origin.faults.warn(origin.place("watchdog", "progress"), cause, r"Write ^ or $ in place of \r or \n.")
    return text
