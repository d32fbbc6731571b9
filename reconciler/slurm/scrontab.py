"""One block of a user's scrontab. Every line outside it stays as it is."""

import re
import shlex

from reconciler.model.job import Options
from reconciler.slurm.options import arguments


def cron_of(seconds: int) -> str:
    """Raises ValueError for an interval that cron cannot keep evenly."""
    minutes, hours = seconds / 60, seconds / 3600
    if minutes.is_integer() and minutes < 60 and 60 % minutes == 0:
        return f"{_every(minutes)} * * * *"
    if hours.is_integer() and 24 % hours == 0:
        return "0 0 * * *" if hours == 24 else f"0 {_every(hours)} * * *"
    raise ValueError("scrontab needs whole minutes that divide an hour, or whole hours that divide a day")


def entry(options: Options, seconds: int, script: str) -> list[str]:
    return [
        *(f"#SCRON {_quoted(word)}" for word in arguments(options)),
        f"{cron_of(seconds)} bash {shlex.quote(script)}",
    ]


def with_block(table: str, name: str, lines: list[str]) -> str:
    """The table with these lines as its block of that name, or with no such block if there are none."""
    begin, end = f"# BEGIN {name}\n", f"# END {name}\n"
    block = "".join([begin, *(f"{line}\n" for line in lines), end]) if lines else ""
    if found := re.search(f"^{re.escape(begin)}.*?^{re.escape(end)}", table, re.MULTILINE | re.DOTALL):
        return table[: found.start()] + block + table[found.end() :]
    # It goes first. At the end it would take on any options and variables that the user's lines leave set.
    return block + table


def _every(step: float) -> str:
    return "*" if step == 1 else f"*/{step:.0f}"  # Slurm refuses a step of 1.


def _quoted(word: str) -> str:
    """Directives are read by sbatch's rules, which are not the shell's."""
    name, equals, value = word.partition("=")
    escaped = re.sub(r'(["\\])', r"\\\1", value)
    return f'{name}="{escaped}"' if equals and not re.fullmatch(r"[\w/.,:+-]*", value) else word
