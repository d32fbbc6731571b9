"""Errors, by what the caller should do next. A failed job is data, and never one of these."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal


class ReconcilerError(Exception):
    """Trouble with a cause and, where one is known, a fix. The command line prints it without a traceback."""

    exit_code = 1

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(f"{cause}\n{fix}" if fix else cause)
        self.cause = cause
        self.fix = fix


class Permanent(ReconcilerError):
    """Trying again will not help: something must be changed first."""


class Refused(Permanent):
    """A guard stopped the whole pass before it changed anything."""


class Temporary(ReconcilerError):
    """Try again later."""

    exit_code = 75


class OutcomeUnknown(Temporary):
    """A request was sent and no whole reply came. It may have taken effect: look before repeating it."""


def causes(failures: Mapping[str, ReconcilerError]) -> dict[str, str]:
    """Each error as one line."""
    return {name: f"{error.cause} {error.fix}".strip() for name, error in failures.items()}


@dataclass(frozen=True, slots=True, order=True)
class Diagnostic:
    """One fault in one of the project's files. Lines and columns count from 1."""

    file: str
    line: int
    column: int
    message: str
    fix: str = ""
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}: {self.severity}: {self.message} {self.fix}".rstrip()


class Invalid(Permanent):
    """The project's files have faults, so nothing may be done on their basis."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(sorted(set(diagnostics)))
        super().__init__("\n".join(map(str, self.diagnostics)))
