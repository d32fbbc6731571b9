"""Rebuilds a ledger that is damaged or gone, from its last copy, its archive and the rows left beside each job."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from reconciler.engine.journal import Overtaken
from reconciler.engine.observe import examine, with_queue
from reconciler.engine.ports import Site
from reconciler.model import codec
from reconciler.model.ledger import Ledger, Missing


def recover(site: Site) -> Ledger | None:
    """The ledger as it was rebuilt, or None if there was nothing wrong with it."""
    survey = site.storage.survey()
    layout, newest = survey.layout, []
    try:
        if not isinstance(found := site.ledger.read(layout), Missing):
            newest = [found]
            site.ledger.recall(layout, found, jobs=())
            return None
    except codec.Damaged:
        pass

    remains = site.ledger.remains(layout)
    # Later sources know more about an attempt than earlier ones.
    sources = [
        *_intact(codec.decode, site.storage.rows(layout)),
        *_intact(lambda part: codec.decode_archive([part]), remains.archive),
        *_intact(codec.decode, [remains.previous]),
        *newest,
    ]
    attempts = {attempt.ticket: attempt for source in sources for attempt in source}
    ledger = Ledger(
        commit=sources[-1].commit if sources else "",
        specs={key: spec for source in sources for key, spec in source.specs.items()},
    ).only(sorted(attempts.values(), key=lambda attempt: (attempt.number, attempt.created)))

    ledger = examine(site, with_queue(site, survey, ledger), ledger).ledger
    superseded = (each for history in ledger.attempts.values() for each in history[:-1] if each.is_draft)
    ledger = ledger.put(attempt._replace(stop="void") for attempt in superseded)
    if not (stored := site.ledger.swap(layout, replace(ledger, serial=remains.serial + 1, user=survey.user))):
        raise Overtaken
    return stored


def _intact(decode: Callable[[bytes], Ledger], copies: Iterable[bytes]) -> Iterable[Ledger]:
    for data in copies:
        try:
            yield decode(data)
        except codec.Damaged:
            continue
