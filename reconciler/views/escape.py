"""Makes foreign text harmless in a terminal and in Markdown."""

import re
from collections.abc import Iterable, Sequence

_CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def line(text: str) -> str:
    """On one line, with no character that a terminal would obey."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def lines(text: str) -> str:
    return "\n".join(map(line, text.split("\n")))


def markdown(text: str) -> str:
    """For running text and table cells. The zero-width space keeps `@name` from calling anyone."""
    escaped = re.sub(r"[\\`*_{}\[\]()#+!|~$]", r"\\\g<0>", line(text).replace("&", "&amp;"))
    return escaped.replace("<", "&lt;").replace(">", "&gt;").replace("@", "@\u200b").replace("://", ":\u200b//")


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """In Markdown. The headings are our own, and the cells are escaped."""
    body = (map(markdown, cells) for cells in rows)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (headings, ["---"] * len(headings), *body))


def fenced(content: Iterable[str], language: str = "") -> str:
    """A block of code, in a fence longer than any run of backticks inside."""
    body = "\n".join(map(line, content))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}{language}\n{body}\n{fence}"


def redact(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted({part for value in secrets for part in value.splitlines() if part.strip()}, key=len)[::-1]:
        text = text.replace(secret, "***")
    return text
