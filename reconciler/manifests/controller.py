"""What the controller's own job asks of Slurm."""

from collections.abc import Sequence

from reconciler.manifests.layers import Layer, Origin, merge
from reconciler.manifests.options import judge, stacked_layers
from reconciler.model.job import Options

_USUAL = {"ntasks": "1", "cpus_per_task": "1", "mem": "1G", "time": "10m"}
_ITS_OWN = ("array", "begin", "chdir", "dependency", "error", "hold", "job-name", "output")


def controller_options(cluster: Origin, defaults: Sequence[Layer]) -> Options:
    """Of the jobs' defaults it takes only the account: their partition may well be one of GPUs."""
    account = merge(*(layer.values for layer in defaults)).get("account", "")
    usual = _USUAL | ({"account": account} if account and "${{" not in account else {})
    faults, written = cluster.faults, [layer.document.part("controller") for layer in cluster.layers]
    settings = stacked_layers([Layer(usual, written[-1]), *(Layer(each.values, each) for each in written)], faults)
    for name in _ITS_OWN:
        if setting := settings.pop(name, None):
            faults.error(setting.place(), f"The controller sets --{name} itself.", "Remove it.")
    return judge(settings, faults)
