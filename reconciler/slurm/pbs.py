"""`#PBS` and `#BSUB` directives, as the options that sbatch makes of them. What sbatch passes over is left out."""

import getopt
import re
from collections.abc import Iterator

Option = tuple[str, str]

_PBS = {
    "-A": "account",
    "-J": "array",
    "-M": "mail-user",
    "-N": "job-name",
    "-a": "begin",
    "-e": "error",
    "-h": "hold",
    "-o": "output",
    "-p": "nice",
    "-q": "partition",
    "-t": "array",
    "-v": "export",
}
_BSUB = {"-J": "job-name", "-c": "chdir", "-e": "error", "-o": "output", "-q": "partition", "-x": "exclusive"}
_MAIL = {"a": "FAIL", "b": "BEGIN", "e": "END"}
_PLAIN_RESOURCES = {"walltime": "time", "cput": "time", "pcput": "time", "mem": "mem", "file": "tmp"}
_PLAIN_RESOURCES |= {"nice": "nice", "proc": "constraint"}
_COUNTS = {"select": "nodes", "ncpus": "mincpus", "mpiprocs": "ntasks-per-node"}
_RESOURCE = re.compile(
    rf"(?:arch|host|opsys|other|pmem|pvmem|software|vmem)=[^,]*|({'|'.join(_COUNTS)})=([^:]*)"
    rf"|({'|'.join(_PLAIN_RESOURCES)}|nodes|naccelerators|accelerator)=([^,]*)"
)
"""sbatch looks for these names at every position, so `gpumem=8gb` sets the memory."""


def from_pbs(words: list[str]) -> Iterator[Option]:
    """Long options and their values, for the words of one line. Raises ValueError where sbatch would refuse it."""
    for option, value in _options(words, "a:A:c:C:e:hIj:J:k:l:m:M:N:o:p:q:r:S:t:u:v:VW:z"):
        if option in _PBS:
            yield _PBS[option], value
        elif option == "-l":
            yield from _resources(value)
        elif option == "-m":
            yield "mail-type", _mail_types(value.lower())
        elif option == "-W" and value.lower().startswith("depend="):
            yield "dependency", value.partition("=")[2]
        elif option == "-W" and value.lower().startswith("umask="):
            raise ValueError("it has no option of its own for a umask")


def from_bsub(words: list[str]) -> Iterator[Option]:
    """As `from_pbs`."""
    for option, value in _options(["-c" if word == "-cwd" else word for word in words], "c:e:J:m:M:n:o:q:W:x"):
        if option in _BSUB:
            yield _BSUB[option], value
        elif option == "-m":
            yield "nodelist", value.replace(" ", ",")
        elif option == "-n":
            yield "ntasks", value.rpartition(",")[2]
        else:  # Only the leading digits count, so `-W 2:00` is two minutes.
            yield "time" if option == "-W" else "mem-per-cpu", str(_leading_number(value))


def _options(words: list[str], letters: str) -> list[Option]:
    try:
        found, rest = getopt.getopt(words, letters)
    except getopt.GetoptError as error:
        raise ValueError(error.msg) from None
    if rest:
        raise ValueError(f"{rest[0]!r} is not an option")
    return found


def _mail_types(letters: str) -> str:
    if "n" in letters:
        return "NONE"
    if not (types := [name for letter, name in _MAIL.items() if letter in letters]):
        raise ValueError(f"`-m {letters}` names no event")
    return ",".join(types)


def _resources(text: str) -> Iterator[Option]:
    counts: dict[str, int] = {}
    gpus = 0
    for count_name, count, name, value in _RESOURCE.findall(text):
        if count_name:
            counts[count_name] = _whole_number(count_name, count)
            yield _COUNTS[count_name], count
        elif name in _PLAIN_RESOURCES:
            yield _PLAIN_RESOURCES[name], value
        elif name == "nodes":
            yield from _nodes(value)
        elif name:
            gpus = _whole_number(name, value) if name == "naccelerators" else gpus or value.lower() == "true"
    if len(counts) == len(_COUNTS) and counts["ncpus"] > counts["mpiprocs"]:
        yield "cpus-per-task", str(counts["ncpus"] // counts["mpiprocs"])
    if gpus:
        yield "gres", f"gpu:{gpus:d}"


def _nodes(text: str) -> Iterator[Option]:
    """Of such as `2:ppn=8`. Any other word is taken for the name of a node."""
    parts = re.split(r"[+:]", text)
    nodes = sum(map(_leading_number, parts))
    per_node = sum(_leading_number(part.removeprefix("ppn=")) for part in parts if part.startswith("ppn="))
    if nodes:
        yield "nodes", str(nodes)
    if per_node:
        yield "ntasks", str(per_node * (nodes or 1))
    if hosts := [part for part in parts if part[:1].isalpha() and not part.startswith("ppn=")]:
        yield "nodelist", ",".join(hosts)


def _leading_number(text: str) -> int:
    found = re.match(r"[0-9]{1,9}", text)
    return int(found[0]) if found else 0


def _whole_number(name: str, text: str) -> int:
    if not re.fullmatch(r"0*[1-9][0-9]{0,8}", text):
        raise ValueError(f"`{name}={text}` is not a whole number above 0")
    return int(text)
