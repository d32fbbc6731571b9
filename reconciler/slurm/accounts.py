"""The accounts and QOS that a user may submit under, as sacctmgr lists them, and what follows for a job."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from reconciler.model.job import Options

SHOW = ("--noheader", "--parsable2", "show")


class Association(NamedTuple):
    """The user's place in one account. Limits are as printed, and empty where there is none."""

    default_account: str
    cluster: str
    account: str
    partition: str
    default_qos: str
    allowed_qos: str
    max_submit: str
    group_submit: str


class Account(NamedTuple):
    cluster: str
    name: str
    parent: str
    group_submit: str


class Qos(NamedTuple):
    name: str
    flags: str = ""
    max_wall: str = ""
    submit_per_user: str = ""
    submit_per_account: str = ""
    group_submit: str = ""


def queries(user: str) -> list[list[str]]:
    """For sacctmgr, in the order of `parse`."""
    of_user = "DefaultAccount,Cluster,Account,Partition,DefaultQOS,QOS,MaxSubmit,GrpSubmit"
    return [
        [*SHOW, "user", user, "withassoc", f"format={of_user}"],
        [*SHOW, "associations", "user=", "format=Cluster,Account,ParentName,GrpSubmit"],
        [*SHOW, "qos", "format=Name,Flags,MaxWall,MaxSubmitPU,MaxSubmitPA,GrpSubmit"],
    ]


@dataclass(frozen=True, slots=True)
class Accounts:
    associations: Sequence[Association]
    accounts: Mapping[str, Account]
    qos_by_name: Mapping[str, Qos]

    @classmethod
    def parse(cls, cluster: str, of_user: str, of_accounts: str, of_qos: str) -> "Accounts":
        """One database may serve several clusters. An empty `cluster` stands for any."""
        associations = (Association(*row) for row in rows_of(of_user, len(Association._fields)))
        accounts = (Account(*row) for row in rows_of(of_accounts, len(Account._fields)))
        return cls(
            [each for each in associations if cluster in ("", each.cluster)],
            {each.name: each for each in accounts if cluster in ("", each.cluster)},
            {row[0]: Qos(*row) for row in rows_of(of_qos, len(Qos._fields))},
        )

    def association(self, options: Options) -> Association | None:
        """The one that Slurm would charge: that of the job's partition, if it has its own."""
        account = options.get("account", "").lower()
        partitions = ("", *options.get("partition", "").split(","))
        fitting = [
            each
            for each in self.associations
            if each.account == (account or each.default_account) and each.partition in partitions
        ]
        return max(fitting, key=lambda each: each.partition, default=None)

    def qos(self, options: Options) -> Qos:
        name = options.get("qos", "").lower()
        if not name and (association := self.association(options)):
            only = "" if "," in association.allowed_qos else association.allowed_qos
            name = association.default_qos or only
        return self.qos_by_name.get(name or "normal", Qos(name))

    def submit_limits(self, options: Options, partition_qos: Sequence[str]) -> dict[str, int]:
        """The lowest limit on queued jobs of each account and QOS that the job would count against."""
        limits: dict[str, int] = {}
        for holder, *values in (*self._of_accounts(options), *self._of_qos(options, partition_qos)):
            for value in filter(str.isdecimal, values):
                limits[holder] = min(int(value), limits.get(holder, int(value)))
        return limits

    def _of_accounts(self, options: Options) -> Iterator[tuple[str, ...]]:
        if association := self.association(options):
            yield f"account {association.account}", association.max_submit, association.group_submit
            above = dict(self.accounts)
            name = association.account
            while account := above.pop(name, None):
                yield f"account {name}", account.group_submit
                name = account.parent

    def _of_qos(self, options: Options, partition_qos: Sequence[str]) -> Iterator[tuple[str, ...]]:
        for qos in (self.qos(options), *(self.qos_by_name.get(name, Qos(name)) for name in partition_qos)):
            yield f"QOS {qos.name}", qos.submit_per_user, qos.submit_per_account, qos.group_submit


def rows_of(text: str, width: int) -> list[list[str]]:
    """Of a reply to `SHOW`. A line of another width, such as a banner, is passed over."""
    return [row for line in text.splitlines() if len(row := line.split("|")) == width]
