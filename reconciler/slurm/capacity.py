"""What a cluster has to offer a job: how much memory and time at most, and which nodes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from reconciler.model.job import Options
from reconciler.slurm import forecast
from reconciler.slurm.accounts import Accounts
from reconciler.slurm.nodes import Node, names_in, room_for, suitable
from reconciler.slurm.usage import share_of_node


class Ceiling(NamedTuple):
    amount: int
    holder: str
    """Whose limit it is, such as `partition gpu`."""


@dataclass(frozen=True, slots=True)
class Capacity:
    """What a site keeps from its users is empty here. It then sets no ceiling, and offers no node."""

    partitions: Mapping[str, forecast.Partition] = field(default_factory=dict)
    nodes: Sequence[Node] = ()
    reservations: Mapping[str, str] = field(default_factory=dict)
    accounts: Accounts | None = None
    defaults: Options = field(default_factory=dict)
    """The account, QOS and partition that the login gives a job which names none."""

    def most_seconds(self, options: Options) -> Ceiling | None:
        """Of several partitions, the job needs only one."""
        options = {**self.defaults, **options}
        return _highest([self._seconds_in(name, options) for name in forecast.candidates(options, self.partitions)])

    def most_memory(self, options: Options) -> Ceiling | None:
        """In MiB a node. MaxMemPerCPU is no ceiling: Slurm gives the job more CPUs instead."""
        options = {**self.defaults, **options}
        return _highest([self._memory_in(name, options) for name in forecast.candidates(options, self.partitions)])

    def most_side_by_side(self, options: Options) -> int | None:
        """How many of these one node could hold, by its CPUs, GPUs and memory."""
        options = {**self.defaults, **options}
        share, names = share_of_node(options), forecast.candidates(options, self.partitions)
        rooms = [room_for(node, share) for node in suitable(self.nodes, options) if node.partition in names]
        limits = [max(rooms)] if rooms else []
        if share.mem and (memory := self.most_memory(options)):
            limits.append(memory.amount // share.mem)
        return min(limits, default=None)

    def places(self, options: Options) -> list[set[str]]:
        """For each of the job's partitions, the nodes that are known to be able to take it."""
        options = {**self.defaults, **options}
        mem, own = share_of_node(options).mem, names_in(options.get("reservation", ""))
        reserved = {
            node for name, nodes in self.reservations.items() if not own or name in own for node in names_in(nodes)
        }
        able = [node for node in self.nodes if node.is_up and node.mem >= mem and (node.name in reserved) == bool(own)]
        able = suitable(able, options)
        names = forecast.candidates(options, self.partitions)
        if not names:  # Slurm 24.11 does not say over REST which is the default, so a node must be in all.
            return [set.intersection(*(_names(able, name) for name in self.partitions or [""]))]
        return [_names(able, name) for name in names]

    def _seconds_in(self, partition: str, options: Options) -> Ceiling | None:
        limits = forecast.time_limits(options, partition, self.partitions, self.accounts)
        return min((Ceiling(seconds, holder) for holder, seconds in limits.items()), default=None)

    def _memory_in(self, partition: str, options: Options) -> Ceiling | None:
        nodes = suitable((node for node in self.nodes if node.partition == partition), options)
        sizes = sorted((node.mem for node in nodes), reverse=True)[: share_of_node(options).nodes]
        sizes += [node.mem for node in nodes if node.name in names_in(options.get("nodelist", ""))]
        ceilings = [Ceiling(min(sizes), f"the nodes of partition {partition}")] if sizes else []
        if limit := self.partitions.get(partition, forecast.Partition()).max_mem:
            ceilings.append(Ceiling(limit, f"partition {partition}"))
        return min(ceilings, default=None)


def _highest(ceilings: Sequence[Ceiling | None]) -> Ceiling | None:
    return None if None in ceilings else max(filter(None, ceilings), default=None)


def _names(nodes: Sequence[Node], partition: str) -> set[str]:
    return {node.name for node in nodes if node.partition == partition}
