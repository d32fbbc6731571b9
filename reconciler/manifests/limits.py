"""Sizes past which input is refused rather than read."""

MANIFEST_BYTES = 4 << 20
SCRIPT_BYTES = 4 << 20
TABLE_BYTES = 64 << 20
NESTING = 32
ALIASED_VALUES = 1_000_000
"""How many values the aliases of one file may stand for."""
ALIASED_BYTES = 64 << 20
POINTS = 250_000
"""In one matrix, and in all of a project's together."""
