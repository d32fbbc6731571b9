"""What a site lets a user queue: a share of its table of jobs, and the limits of accounts."""

import math
import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TypeVar

from reconciler.errors import OutcomeUnknown, ReconcilerError, Temporary
from reconciler.model.job import Options
from reconciler.model.submission import Receipt, Submission
from reconciler.slurm import accounts, forecast, nodes, site, submit
from reconciler.slurm.accounts import Accounts
from reconciler.slurm.capacity import Capacity

Query = Callable[..., str]
_T = TypeVar("_T")


class Limits:
    """Holds for one look at the queue, in which the user had `listed` jobs. It asks each question at most once."""

    def __init__(self, query: Query, config: Callable[[], str], listed: int) -> None:
        self._query, self._read_config, self._listed = query, config, listed
        self._room_left = math.inf
        """How many more jobs are worth trying, once the controller has said that it is full."""
        self._live_accounts: set[str] | None = None

    @cached_property
    def config(self) -> str:
        return self._read_config()

    @cached_property
    def partitions(self) -> Mapping[str, forecast.Partition]:
        return forecast.parse_partitions(self._query("scontrol", "--all", "--oneliner", "show", "partition"))

    @cached_property
    def accounts(self) -> Accounts | None:
        """None where they cannot be read."""
        try:
            questions = accounts.queries(self._query("id", "-un").strip())
            replies = [self._query("timeout", "20", "sacctmgr", *question) for question in questions]
        except ReconcilerError:
            return None
        return Accounts.parse(site.parse_cluster_name(self.config), *replies)

    def capacity(self) -> Capacity:
        return Capacity(
            unless_private(lambda: self.partitions) or {},
            nodes.parse_nodes(unless_private(lambda: self._query("sinfo", *nodes.QUERY)) or ""),
            nodes.parse_reservations(unless_private(lambda: self._query("scontrol", "-o", "show", "res")) or ""),
            self.accounts,
            self._login_defaults,
        )

    def with_defaults(self, options: Options) -> Options:
        """With the account, QOS and partition that the login's variables give a job which names none."""
        return self._login_defaults | dict(options)

    def reserve(self, submission: Submission) -> Receipt | None:
        """Counts the job in, or says why it must wait.

        MaxJobCount is for the whole cluster, and counts each task until it is forgotten. Once it is reached nobody
        can submit, so we leave half of it to others.
        """
        most, size = self._max_job_count, submit.size(submission)
        if size > self._room_left:
            return Receipt("limit", message=submit.NO_ROOM, is_guess=True)
        if self._listed + size > most // 2:
            message = f"the cluster holds {most:,} jobs at most (MaxJobCount), and half of that is left to others"
            return Receipt("limit", message=message, is_guess=True)
        self._listed += size
        self._room_left -= size
        return None

    def settle(self, submission: Submission, receipt: Receipt) -> Receipt:
        """Takes in Slurm's answer to a job that `reserve` counted, and gives what it means."""
        if receipt.answer in ("accepted", "unknown"):
            self._live_accounts = None
            return receipt
        size = submit.size(submission)
        self._listed -= size
        if receipt.message == submit.NO_ROOM:
            self._room_left = min(self._room_left, size // 2)
        return self.explain(submission.options, receipt, size)

    def explain(self, options: Options, receipt: Receipt, size: int = 1) -> Receipt:
        """Sites close an account by a limit of 0, for which Slurm has the same words as for a full queue."""
        if receipt.answer != "limit" or receipt.is_guess:
            return receipt
        options = self.with_defaults(options)
        kind = "account" if re.search(r"Assoc\w+Submit", receipt.message) else "QOS"
        known = self.accounts.submit_limits(options, self._partition_qos(options)) if self.accounts else {}
        limits = {holder: limit for holder, limit in known.items() if holder.startswith(kind)}
        if closed := [holder for holder, limit in limits.items() if limit == 0]:
            return _refusal(f"the {closed[0]} takes no jobs", receipt)
        if limits:
            return receipt
        if size == 1 and "Grp" not in receipt.message and not self._has_live_jobs(options, kind):
            return _refusal(f"its {kind} takes no job, though you have none in it", receipt)
        return receipt._replace(is_guess=True)

    def _partition_qos(self, options: Options) -> list[str]:
        try:
            return [self.partitions[name].qos for name in forecast.candidates(options, self.partitions)]
        except (ReconcilerError, KeyError):
            return []

    def _has_live_jobs(self, options: Options, kind: str) -> bool:
        if self._live_accounts is None:
            try:
                listed = self._query("squeue", "--me", "--all", "--noheader", "--format=account=%a")
            except ReconcilerError:
                return True
            self._live_accounts = set(re.findall(r"(?m)^account=(.*)$", listed))
        account = options.get("account", "").lower() if kind == "account" else ""
        return account in self._live_accounts if account else bool(self._live_accounts)

    @cached_property
    def _max_job_count(self) -> int:
        return site.parse_max_job_count(self.config)

    @cached_property
    def _login_defaults(self) -> dict[str, str]:
        names = ("account", "qos", "partition")
        values = self._query("login_defaults").splitlines()[-len(names) :]
        return {name: value for name, value in zip(names, values, strict=False) if value}


def unless_private(ask: Callable[[], _T]) -> _T | None:
    """None where the site keeps the answer from its users. A controller that gives no answer at all is still raised."""
    try:
        return ask()
    except Temporary as trouble:
        if isinstance(trouble, OutcomeUnknown) or re.search(submit.NO_ANSWER, trouble.cause):
            raise
        return None


def _refusal(cause: str, receipt: Receipt) -> Receipt:
    advice = "It may be closed or used up, or be the default of a site that wants another named"
    return Receipt("refused", message=f"{cause}. {advice}. Slurm said: {receipt.message}")
