"""Rebuilds a ledger that is damaged or gone, from its last copy, its archive and the rows left beside each job."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from reconciler.engine.journal import Overtaken
from reconciler.engine.observe import examine, with_queue
from reconciler.engine.ports import Site
from reconciler.errors import Refused
from reconciler.model import codec
from reconciler.model.ledger import Ledger, Missing
from reconciler.observation.evidence import Findings


def recover(site: Site) -> Ledger | None:
    """The ledger as it was rebuilt, or None if there was nothing wrong with it."""
    survey = site.storage.survey()
    layout, newest, missing = survey.layout, [], False
    try:
        found = site.ledger.read(layout)
        missing = isinstance(found, Missing)
        if isinstance(found, Ledger):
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
    last = sources[-1] if sources else Ledger()
    if last.user not in ("", survey.user):
        raise Refused(f"This project's jobs belong to {last.user}, and you are {survey.user}.", "Connect as that user.")
    attempts = {attempt.ticket: attempt for source in sources for attempt in source}
    specs = {key: spec for source in sources for key, spec in source.specs.items()}
    ledger = Ledger(commit=last.commit, elsewhere=last.elsewhere, specs=specs)
    ledger = ledger.only(sorted(attempts.values(), key=lambda attempt: (attempt.number, attempt.created)))

    findings = examine(site, with_queue(site, survey, ledger), ledger)
    _check_complete(findings, missing)
    superseded = (each for history in findings.ledger.attempts.values() for each in history[:-1] if each.is_draft)
    ledger = findings.ledger.put(attempt._replace(stop="void") for attempt in superseded)
    if not (stored := site.ledger.swap(layout, replace(ledger, serial=remains.serial + 1, user=survey.user))):
        raise Overtaken
    return stored


def _check_complete(findings: Findings, missing: bool) -> None:
    """A ledger that lacked jobs would have them run again, which only --new-ledger may ask for."""
    layout = findings.survey.layout
    pattern = layout.token_pattern()
    if unexplained := sorted({row.slurm_id for row in findings.strangers if pattern.search(row.workdir)}, key=int):
        raise Refused(
            f"The ledger cannot be rebuilt: {layout.root} has no record of the project's live jobs "
            f"{', '.join(unexplained[:10])}.",
            "If `root` was changed, change it back. If not, let them end or cancel them, and try again.",
        )
    if missing and not findings.ledger.attempts:
        raise Refused(
            f"There is no ledger in {layout.root}, and no record to build one from.",
            "If `root` was changed, change it back. If not, `reconciler reconcile --new-ledger` runs every job afresh.",
        )


def _intact(decode: Callable[[bytes], Ledger], copies: Iterable[bytes]) -> Iterable[Ledger]:
    for data in copies:
        try:
            yield decode(data)
        except codec.Damaged:
            continue
