"""What a member's next start is given so that it may fare better: more of what ran out, and other nodes."""

from collections.abc import Sequence

from reconciler.model.attempt import Attempt
from reconciler.model.job import Job, Options
from reconciler.model.plan import BadNode
from reconciler.planner import blame, growth, resources
from reconciler.planner.growth import Growth
from reconciler.slurm.capacity import Capacity
from reconciler.slurm.nodes import names_in
from reconciler.slurm.usage import parts, share_of_node

_REMEMBERED = 8
"""How many of the nodes on which it failed a member keeps away from."""
_NO_GROWTH = Growth()


class Remedies:
    """For one plan. `capacity` is None until the cluster has been asked, which few plans call for."""

    def __init__(self, bad_nodes: Sequence[BadNode] = (), cleared: int = 0, capacity: Capacity | None = None) -> None:
        self._bad_nodes, self._cleared, self._capacity = [each.name for each in bad_nodes], cleared, capacity
        self._avoided: dict[object, str] = {}
        self.needs_capacity = False

    def growth(self, attempt: Attempt | None, job: Job) -> Growth:
        if not (attempt and job.handling.grow and growth.ran_out(attempt, job)):
            return _NO_GROWTH
        return growth.after(attempt, job, resources.in_force(job), self.site())

    def site(self) -> Capacity:
        """Empty until the cluster has been asked, which this calls for."""
        self.needs_capacity = self._capacity is None
        return self._capacity or Capacity()

    def failed_on(self, attempt: Attempt) -> str:
        """What a retry of the attempt has as its own `failed_on`."""
        own = blame.nodes_at_fault(attempt) if attempt.ended > self._cleared else ()
        return ",".join([*dict.fromkeys([*own, *self._earlier(attempt)])][: max(_REMEMBERED, len(own))])

    def avoids(self, attempt: Attempt) -> str:
        """As many of the nodes in doubt as leave an attempt that has yet to start a place to run."""
        if not (attempt.failed_on or self._bad_nodes):
            return ""
        own = self._earlier(attempt)
        if self._capacity is None and (own or self._bad_nodes):
            self.needs_capacity = True
            return attempt.avoids
        if (key := (own, tuple(attempt.options.items()))) not in self._avoided:
            # Where some must be let back in, those on which only this member failed come first, the oldest first.
            self._avoided[key] = self._affordable([*dict.fromkeys([*self._bad_nodes, *own])], attempt.options)
        return self._avoided[key]

    def _earlier(self, attempt: Attempt) -> tuple[str, ...]:
        return names_in(attempt.failed_on) if attempt.created > self._cleared else ()

    def _affordable(self, nodes: Sequence[str], options: Options) -> str:
        each_part = parts(options)
        if not (nodes and self._capacity) or any(map(_is_placed_by_file, each_part)):
            return ""
        required = {node for part in each_part for node in names_in(part.get("nodelist", ""))}
        needed = sum(share_of_node(part).nodes for part in each_part)
        places, avoided = [self._capacity.places(part) for part in each_part], set[str]()
        for node in nodes:
            more = avoided | {node}
            if node not in required and all(any(len(some - more) >= needed for some in part) for part in places):
                avoided = more
        return ",".join(sorted(avoided))


def _is_placed_by_file(options: Options) -> bool:
    return "nodefile" in options or any("/" in options.get(name, "") for name in ("nodelist", "exclude"))
