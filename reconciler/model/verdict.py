"""How the wrapper's exit code carries its verdict, for when Slurm is the only witness that we can ask."""

from enum import IntEnum


class ExitCode(IntEnum):
    """`wrapper.sh` has the same numbers. Should the work exit with one of them, the wrapper exits 1."""

    STEPPED_ASIDE = 192
    """Ours only in an attempt that is `unrecorded`."""
    BAD_NODE = 193
    STALLED = 194
    """These two are ours only in an attempt that is `checked`."""
    TIMED_OUT = 195
    PREEMPTED = 196
    OUTPUT_MISSING = 197
    ALREADY_DONE = 198
    """A twin, whose attempt has succeeded under another id."""
    NOT_MINE = 199
    """A twin, or a job whose attempt was retired. It did no work."""
