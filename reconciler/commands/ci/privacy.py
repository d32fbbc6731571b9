"""CI services hide their secrets in a job's log, and not in a comment that the job posts."""

import re
from collections.abc import Mapping

from reconciler.transport.settings import variable

_NAMES_A_CONNECTION = re.compile(r"RECONCILER_(\w+_)?SSH_(HOST|USER)")
_ADDRESS = r"(?<=\(')[0-9a-f.:]+(?=', \d)"
"""As Python's errors give the one that a host's name stands for."""


def without_connections(markdown: str, environ: Mapping[str, str]) -> str:
    """With `***` for each host and user that a variable names."""
    values = (variable(environ, name) for name in environ if _NAMES_A_CONNECTION.fullmatch(name))
    names = sorted({name for value in values for name in re.findall(r"[^\s,@]+", value)}, key=len, reverse=True)
    if not names:
        return markdown
    # Outside a block of code, Markdown's own characters stand behind a backslash.
    spelled = "|".join(r"\\?".join(map(re.escape, name)) for name in names)
    return re.sub(rf"(?<![^\W_])(?:{spelled})(?![^\W_])|{_ADDRESS}", "***", markdown)
