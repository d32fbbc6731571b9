"""Sizes past which input is refused rather than read."""

from reconciler.slurm.ranges import MAX_MEMBERS

MANIFEST_BYTES = 4 << 20
SCRIPT_BYTES = 4 << 20
TABLE_BYTES = 64 << 20
PACKAGES_BYTES = 64 << 20
"""Of the file that `packages` names, with all the files of the repository that it brings."""
NESTING = 32
ALIASED_VALUES = 1_000_000
"""How many values the aliases of one file may stand for."""
ALIASED_BYTES = 64 << 20
MEMBERS = MAX_MEMBERS
"""Of all a project's matrices and arrays together. A point that is an array counts once for each index."""
FEWER = "Give each member more to do, or split the project."
NEEDS = 20 * MEMBERS
"""Of all a project's members together. A need by index counts once for each job that it names."""
