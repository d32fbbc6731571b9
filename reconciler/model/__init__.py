"""Frozen values that every layer shares. Nothing here does I/O or knows how Slurm is reached."""
