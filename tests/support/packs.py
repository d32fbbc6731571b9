"""For tests of packs, whose matrices have the one key `n`."""

from tests.support import passes


def points(count):
    return {"n": list(range(count))}


def starts(project, manifest, count):
    """How often each point's work has started."""
    return [len(project.starts(f"{manifest}.n={n}")) for n in range(count)]


def allocations(project):
    """The Slurm jobs in which any work has started."""
    return {slurm_id for path in project.here.glob("starts.*") for slurm_id in path.read_text().split()}


def held(project, name):
    """Makes a pass, and gives the id of the pack in which this point then starts."""
    passes.reconcile(project)
    return project.await_start(name)
