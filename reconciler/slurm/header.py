"""Reads a batch script's directives the way sbatch does: the same words, the same options, the same last line."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from reconciler.slurm import options, pbs

_DIRECTIVE = re.compile(r"#(?:SBATCH|SLURM)")
_LOOKS_LIKE_ONE = re.compile(r"\s*#SBATCH\s+-")
_FOREIGN = re.compile(r"#(?:PBS|BSUB)")
_INERT = re.compile(r"\s*(?:$|#[#!\s]*(?:SBATCH|PBS|BSUB)\b)")
_ABOUT_THE_REPLY = ("parsable", "quiet")
"""Options that change only what sbatch prints."""
_SPACE = " \t\v\f\r"
_FOREIGN_REACH = 100
"""How many lines of code sbatch reads past in search of other schedulers' directives."""


@dataclass(frozen=True, slots=True)
class Directive:
    name: str
    """The option's full long name."""
    value: str
    """As written; empty for a flag."""
    line: int


@dataclass(frozen=True, slots=True)
class Problem:
    line: int
    message: str
    fix: str
    fatal: bool = True


@dataclass(slots=True)
class Header:
    parts: list[list[Directive]] = field(default_factory=list)
    """One list per part of a heterogeneous job, else just one. Of two equal options, the later wins."""
    problems: list[Problem] = field(default_factory=list)
    body: str = ""
    """The script without its directives, live or commented out, and without the blank lines among them."""


@dataclass(frozen=True, slots=True)
class _Word:
    text: str
    line: int


def read(script: str, *, ignore_pbs: bool = False) -> Header:
    """The header of `script`, which has Unix line ends."""
    header = Header()
    parts: list[deque[_Word]] = [deque()]
    foreign: list[_Word] = []
    body = []
    code_lines = 0
    for number, line in enumerate(script.split("\n"), 1):
        if not code_lines and (magic := _DIRECTIVE.match(line)):
            for word in _words(line[magic.end() :], number, header):
                if word.lower() in ("hetjob", "packjob"):
                    parts.append(deque())
                else:
                    parts[-1].append(_Word(word, number))
            continue
        if code_lines <= _FOREIGN_REACH and _FOREIGN.match(line):
            foreign.append(_Word(line, number))
        elif _LOOKS_LIKE_ONE.match(line):
            header.problems.append(_ignored(number, is_late=code_lines > 0))
        if code_lines or not _INERT.match(line):
            body.append(line)
        code_lines += line.lstrip(_SPACE)[:1] not in ("", "#")

    header.body = "\n".join(body).rstrip("\n")
    header.parts = [list(_directives(words, header)) for words in parts]
    if not script.startswith("#!"):
        header.problems.append(Problem(1, "The script has no shebang.", "Make its first line `#!/bin/bash`."))
    if not ignore_pbs and not any(directive.name == "ignore-pbs" for directive in header.parts[0]):
        header.parts[0] += _translated(foreign, header)  # sbatch reads these last, so they win.
    return header


def _ignored(line: int, is_late: bool) -> Problem:
    cause = "comes after the first line of code" if is_late else "is indented"
    fix = "Move it up, or delete it." if is_late else "Start the line with #SBATCH, or delete it."
    return Problem(line, f"This directive {cause}, so Slurm ignores it.", fix, fatal=False)


def _words(text: str, line: int, header: Header) -> Iterator[str]:
    """Like a shell's words, but `#` starts a comment even inside one, and a backslash does not protect a space."""
    word, quote, escaped, begun = "", "", False, False
    for character in text + "\n":
        if character == "\n" or (not quote and (character in _SPACE or (character == "#" and not escaped))):
            if word:
                yield word
            if character == "#" or (begun and not word):  # sbatch takes an empty word for the end of the line.
                return
            word, escaped, begun = "", False, False
            continue
        begun = True
        if escaped:
            word, escaped = word + character, False
        elif character == "\\":
            escaped = True
        elif character == quote or (not quote and character in "'\""):
            quote = "" if quote else character
        else:
            word += character
    if quote:
        header.problems.append(Problem(line, f"The quote {quote} is never closed.", "Close it on the same line."))


def _directives(words: deque[_Word], header: Header) -> Iterator[Directive]:
    while words:
        word = words.popleft()
        try:
            name, value = _option(word, words)
        except ValueError as error:
            header.problems.append(Problem(word.line, f"sbatch would refuse this: {error}.", "Write --option=value."))
        else:
            if name not in _ABOUT_THE_REPLY:
                yield Directive(name, value, word.line)


def _option(word: _Word, rest: deque[_Word]) -> tuple[str, str]:
    """One step of getopt_long, which takes what else it needs from `rest`."""
    if word.text.startswith("--"):
        spelled, equals, value = word.text[2:].partition("=")
        name = options.full_name(spelled)
        # Whether a site's own option takes a value is unknown here, but a bare word can be nothing else.
        takes_next = name in options.WITH_VALUE or (
            name not in options.KNOWN and bool(rest) and not rest[0].text.startswith("-")
        )
        if equals or not takes_next:
            return name, value
    elif word.text.startswith("-") and word.text[1:2] in options.SHORT:
        name, value = options.SHORT[word.text[1]], word.text[2:]
        if name in options.FLAGS and value:
            rest.appendleft(_Word(f"-{value}", word.line))
            return name, ""
        if value or name not in options.WITH_VALUE:
            return name, value
    else:
        raise ValueError(f"{word.text!r} is not an option")
    if not rest:
        raise ValueError(f"--{name} needs a value")
    return name, rest.popleft().text


def _translated(lines: list[_Word], header: Header) -> list[Directive]:
    """sbatch reads `#PBS` lines only where there are no `#BSUB` lines."""
    has_bsub = any(line.text.startswith("#BSUB") for line in lines)
    magic, translate = ("#BSUB", pbs.from_bsub) if has_bsub else ("#PBS", pbs.from_pbs)
    directives = []
    for line in (line for line in lines if line.text.startswith(magic)):
        try:
            words = list(_words(line.text.removeprefix(magic), line.line, header))
            directives += [Directive(name, value, line.line) for name, value in translate(words)]
        except ValueError as error:
            fix = "Write it as #SBATCH, or set `sbatch: {ignore-pbs: true}` in the manifest."
            header.problems.append(Problem(line.line, f"sbatch would read this line, but {error}.", fix))
    return directives
