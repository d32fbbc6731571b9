"""Which slurmrestd we are talking to."""

import re
from typing import Any, NamedTuple

VERSIONS = range(45, 37, -1)
"""The N of each v0.0.N that we speak, newest first."""

Json = dict[str, Any]


class Dialect(NamedTuple):
    """Names and shapes go by the API's version. The text inside a field goes by the release behind it."""

    version: int
    release: tuple[int, int]

    def __str__(self) -> str:
        return f"v0.0.{self.version}"

    @property
    def parses_options(self) -> bool:
        """v0.0.38 hands its fields to sbatch's own parsers. Later ones take the controller's, with nothing derived."""
        return self.version == 38

    @property
    def has_bulk_calls(self) -> bool:
        """`DELETE jobs`, and `GET jobs/state`."""
        return self.version >= 40 and self.release >= (24, 5)


def parse_version(text: str) -> int | None:
    found = re.fullmatch(r"(?:v?0\.0\.|v)?([0-9]{2})", text.strip())
    return int(found[1]) if found and int(found[1]) in VERSIONS else None
