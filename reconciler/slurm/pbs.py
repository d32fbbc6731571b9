"""The common `#PBS` directives, as the options that sbatch makes of them."""

import getopt
import re
from collections.abc import Iterator

_OPTIONS = {
    "-A": "account",
    "-J": "array",
    "-M": "mail-user",
    "-N": "job-name",
    "-e": "error",
    "-h": "hold",
    "-o": "output",
    "-p": "nice",
    "-q": "partition",
    "-t": "array",
}
_IGNORED_BY_SBATCH = ("-C", "-I", "-S", "-V", "-c", "-j", "-k", "-r", "-u", "-z")
_MAIL = {"a": "FAIL", "b": "BEGIN", "e": "END", "n": "NONE"}
_RESOURCES = {"walltime": "time", "cput": "time", "mem": "mem"}


def translate(words: list[str]) -> Iterator[tuple[str, str]]:
    """Long options and their values, for the words of one line. Raises ValueError for what it cannot translate."""
    try:
        found, rest = getopt.getopt(words, "a:A:c:C:e:hIj:J:k:l:m:M:N:o:p:q:r:S:t:u:v:VW:z")
    except getopt.GetoptError as error:
        raise ValueError(error.msg) from None
    if rest:
        raise ValueError(f"{rest[0]!r} is not an option")
    for option, value in found:
        if option in _OPTIONS:
            yield _OPTIONS[option], value
        elif option == "-l":
            for resource in value.split(","):
                yield from _resource(resource)
        elif option == "-m" and set(value) <= _MAIL.keys():
            yield "mail-type", "NONE" if "n" in value else ",".join(_MAIL[letter] for letter in value)
        elif option == "-W" and value.startswith("depend="):
            yield "dependency", value.removeprefix("depend=")
        elif option not in _IGNORED_BY_SBATCH:
            raise ValueError(f"`{option} {value}` is not translated")


def _resource(text: str) -> Iterator[tuple[str, str]]:
    name, _, value = text.partition("=")
    if name in _RESOURCES:
        yield _RESOURCES[name], value
    elif nodes := re.fullmatch(r"nodes=([0-9]{1,9})(?::ppn=([0-9]{1,9}))?", text):
        yield "nodes", nodes[1]
        if nodes[2]:
            yield "ntasks", str(int(nodes[1]) * int(nodes[2]))
    else:
        raise ValueError(f"`-l {text}` is not translated")
