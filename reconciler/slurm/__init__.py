"""Slurm's options, ids, states and queries, each beside its parser. Builds and reads text; runs nothing."""
