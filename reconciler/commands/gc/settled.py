"""Which attempts' records may be folded: those that no job and no decision will ever look at in their folder."""

from collections.abc import Collection, Iterator

from reconciler.model.attempt import Attempt, ticket_text
from reconciler.model.ledger import Ledger
from reconciler.model.plan import Plan
from reconciler.slurm.states import is_alive


def settled(ledger: Ledger, plan: Plan) -> list[Attempt]:
    """`ledger` is as stored, with its archive: an outcome is saved before its evidence goes."""
    pattern = plan.survey.layout.token_pattern()
    in_queue = {found[1] for row in plan.survey.rows if is_alive(row) and (found := pattern.search(row.workdir))}
    needed = {*_may_go_on(ledger), *_may_go_on(plan.ledger)}
    return [each for each in ledger if each.token not in in_queue and ticket_text(each.ticket) not in needed]


def whole_tokens(ledger: Ledger, folded: Collection[Attempt]) -> set[str]:
    """Those that no other attempt has."""
    tickets = {each.ticket for each in folded}
    return {each.token for each in folded} - {each.token for each in ledger if each.ticket not in tickets}


def _may_go_on(ledger: Ledger) -> Iterator[str]:
    """An attempt that ended badly can be requeued, or have its work repeated from its recipe, until another follows."""
    for history in ledger.attempts.values():
        newest = next((each for each in reversed(history) if not each.is_void), None)
        for each in history:
            if each.is_open or (each is newest and not each.has_succeeded):
                yield each.replays
                if each.is_open or each.runs or not each.stop:
                    yield ticket_text(each.ticket)
