"""Exit codes as a shell gives them, and in words."""

import re

_SIGNALS = (
    "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT "
    "CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS"
)
"""By Linux's numbers, from 1, whatever system the client runs on."""
_NEVER_FATAL = ("CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "WINCH")
_NAMES = {code: f"SIG{name}" for code, name in enumerate(_SIGNALS.split(), 129) if name not in _NEVER_FATAL}

_REPEATS_THE_CODE = r"NonZeroExitCode|RaisedSignal(:\d+)?(\([^)]*\))?"
_ECHO = re.compile(rf"^({_REPEATS_THE_CODE})$| \(({_REPEATS_THE_CODE})\)")


def from_wait_status(status: int) -> int:
    """The code that a shell would show for a status of wait(2)."""
    signal = status & 0x7F
    return 128 + signal if signal else (status >> 8) & 0xFF


def signal_of(code: int | None) -> str:
    """The signal for which a shell gives this code, if there is one."""
    return _NAMES.get(code or 0, "")


def without_echo(text: str) -> str:
    """Slurm's reason for a failure mostly says that there was an exit code, and ledgers may hold that."""
    return _ECHO.sub("", text)
