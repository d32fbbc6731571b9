"""controller install and controller remove. Whatever can be refused is, before a running controller is touched."""

import math
import shlex
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from reconciler.cluster.controller.controller import Controller
from reconciler.cluster.controller.python import private_copy
from reconciler.commands import lookup
from reconciler.commands.controller.remote import branch_to_follow, remote_of
from reconciler.errors import Permanent
from reconciler.model.controller import LONGEST_PASS, Installation
from reconciler.model.job import Options
from reconciler.model.layout import Layout
from reconciler.model.observation import Survey
from reconciler.model.request import Selection
from reconciler.notify import WEBHOOK
from reconciler.planner.guards import check_owner
from reconciler.planner.selection import check_clusters
from reconciler.slurm import scrontab
from reconciler.slurm.units import parse_duration
from reconciler.source.repository import Repository
from reconciler.transport.settings import variable
from reconciler.transport.shell import Shell
from reconciler.workspace.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Order:
    repo: str
    ref: str
    every: int
    command: str
    scrontab: bool


@dataclass(frozen=True, slots=True)
class Installed:
    installation: Installation
    was_there: bool
    deploy_key: str
    host_keys: list[str]
    unreachable: str
    """Why the remote could not be read just now."""
    secrets: list[str]
    unset_secrets: list[str]


def install(workspace: Workspace, cluster: str, order: Order, tell: Callable[[str], None]) -> Installed:
    wanted = {
        name for job in workspace.connect().project.jobs if job.cluster == cluster for name in job.handling.secrets
    }
    secrets = _secrets(workspace, wanted)
    if order.scrontab:
        _check_interval(order.every)
    controller, survey = own_controller(workspace, cluster)
    shell, before = workspace.shell(cluster), controller.traces()
    options = workspace.config.clusters[cluster].controller
    remote = remote_of(workspace, order.repo, survey.layout, shell.connection.transport == "local")
    installation = Installation(
        cluster, remote.public, "", remote.folder, workspace.name, order.every, order.scrontab, options, survey.now
    )
    if order.scrontab:
        controller.read_scrontab()
    controller.try_resources(installation)
    command = [_named_command(shell, order.command, survey.layout)] if order.command else []

    deploy_key = controller.ready_clone(remote.over_ssh)
    ref, unreachable = branch_to_follow(controller, remote, order.ref or _usual_branch(workspace, remote.over_ssh))
    installation = replace(installation, ref=ref, time_limit=_time_limit(options))
    command = command or private_copy(shell, controller.folder, tell)

    if before and before.installation.scrontab != order.scrontab:
        _stop(controller, before.installation)
    controller.follow(remote.url)
    controller.put(installation, command, secrets)
    if order.scrontab:
        controller.set_scrontab(installation)
    else:
        controller.start(installation)
    unset = sorted(wanted - secrets.keys())
    host_keys = controller.host_keys() if remote.over_ssh else []
    return Installed(installation, bool(before), deploy_key, host_keys, unreachable, sorted(secrets), unset)


def remove(workspace: Workspace, cluster: str) -> bool:
    """Whether there was one. The project's jobs and its ledger stay."""
    controller, _ = own_controller(workspace, cluster)
    before = controller.traces()
    _stop(controller, before.installation if before else Installation())
    controller.delete()
    return bool(before)


def the_cluster(workspace: Workspace, name: str) -> str:
    """The one that is named, or else the only one."""
    clusters = workspace.config.clusters
    if not name and len(clusters) > 1:
        raise Permanent("Each cluster has a controller of its own.", f"Add --cluster {' or '.join(clusters)}.")
    check_clusters(Selection(clusters=(name,) if name else ()), workspace.config)
    return name or next(iter(clusters))


def own_controller(workspace: Workspace, cluster: str) -> tuple[Controller, Survey]:
    lookup.need_shell(workspace, cluster, "controller")
    survey = workspace.sites[cluster].storage.survey()
    check_owner(survey)
    return Controller(workspace.shell(cluster), survey.layout), survey


def _stop(controller: Controller, installation: Installation) -> None:
    if installation.scrontab:
        controller.set_scrontab(None)
    controller.stop()


def _secrets(workspace: Workspace, wanted: Collection[str]) -> dict[str, str]:
    secrets = {name: value for name, value in workspace.secrets().items() if name in wanted}
    if workspace.webhook:
        secrets[WEBHOOK] = variable(workspace.environ, WEBHOOK)
    return secrets


def _time_limit(options: Options) -> int:
    """Slurm counts it in whole minutes."""
    return 60 * math.ceil((parse_duration(options.get("time", "unlimited")) or LONGEST_PASS) / 60)


def _check_interval(seconds: int) -> None:
    try:
        scrontab.cron_of(seconds)
    except ValueError as error:
        raise Permanent(f"--every does not suit: {error}.", "Write 10m, 15m or 1h, say.") from None


def _usual_branch(workspace: Workspace, over_ssh: bool) -> str:
    """A remote that is reached over SSH cannot be asked for its default until it has the deploy key."""
    if workspace.config.branch or not (over_ssh and (repository := Repository.around(workspace.root))):
        return workspace.config.branch
    return repository.git.run("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD").text.partition("/")[2]


def _named_command(shell: Shell, command: str, layout: Layout) -> str:
    path = shlex.quote(layout.absolute(command) if "/" in command else command)
    reply = shell.run(f"{path} controller pass --help >/dev/null && type -P {path}", timeout=300)
    if reply.status:
        said = reply.stderr.decode(errors="replace").strip()[-300:]
        raise Permanent(
            f"--command {command} is not a reconciler with a controller, on the cluster: {said}",
            "Give its path there, or leave the option out to have a private copy set up.",
        )
    return reply.stdout.decode(errors="surrogateescape").strip()
