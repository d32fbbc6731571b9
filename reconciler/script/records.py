"""Reads what wrappers recorded. Each line is an event, `key=value` pairs and a final dot, without which it was cut."""

from reconciler.errors import Temporary
from reconciler.model.observation import Record, Restart, Used


def parse(text: str) -> dict[str, Record]:
    """Of a reply in which a line `@ TICKET CLAIMANT` heads each record, and `@end` closes the last."""
    *sections, last = f"\n{text}".split("\n@")
    if last.strip() != "end" or not sections:
        raise Temporary("The jobs' records could not be read to their end, so nothing was decided from them.")
    records = {}
    for section in sections[1:]:
        head, _, events = section.partition("\n")
        ticket, claimant, *_ = [*head.split(), "", ""]
        records[ticket] = Record(claimant if _number(claimant) else "", _restarts(events))
    return records


def _restarts(events: str) -> tuple[Restart, ...]:
    restarts: list[Restart] = []
    for line in events.splitlines():
        event, *pairs = line.split() or [""]
        if pairs[-1:] != ["."]:
            continue
        values = {key: value for key, _, value in (pair.partition("=") for pair in pairs)}
        get = values.get
        if event == "start":
            start = Restart(_number(get("time")) or 0, get("nodes", ""), get("host", ""), get("id", ""))
            restarts.append(start._replace(number=_number(get("restart")) or 0))
        elif event == "exit" and restarts:
            code, missing = _number(get("code")), get("missing", "")
            restarts[-1] = restarts[-1]._replace(exit_code=code, missing=missing, exited=_number(get("time")) or 0)
        elif event == "saved" and restarts:
            restarts[-1] = restarts[-1]._replace(saved=_number(get("at")) or 0)
        elif event == "stock" and len(restarts) > 1 and (earlier := _number(get("earlier"))):
            restarts[-2] = restarts[-2]._replace(saved=earlier)
        elif event == "futile" and restarts:
            restarts[-1] = restarts[-1]._replace(futile=True)
        elif event in ("signal", "end") and restarts:
            restarts[-1] = restarts[-1]._replace(
                ended=_number(get("time")) or 0,
                is_over=event == "end",
                verdict=get("verdict", ""),
                exit_code=_number(get("code")),
                requeued_itself=bool(get("requeued")),
                asked_slurm=bool(get("state")),
                preempted=bool(get("preempted")),
                missing=get("missing", ""),
                left=_counts(get("left", "")),
                untouched=get("untouched", ""),
                bad_nodes=get("bad_nodes", ""),
                used=_used(get("used", "")),
            )
    return tuple(restarts)


def _used(text: str) -> Used | None:
    """Of `KIB,TICKS`. Linux counts 100 ticks to the second."""
    kib, ticks = map(_number, text.partition(",")[::2])
    return None if kib is None or ticks is None else Used(kib, ticks / 100)


def _counts(text: str) -> tuple[tuple[str, int], ...]:
    entries = (entry.rpartition(":") for entry in text.split(","))
    return tuple((name, number) for name, _, count in entries if (number := _number(count)))


def _number(text: str | None) -> int | None:
    return int(text) if text and text.isascii() and text.isdigit() and len(text) < 19 else None
