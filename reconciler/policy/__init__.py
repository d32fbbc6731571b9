"""Runs the project's `job_submit` hook over its jobs, as Slurm's Python job-submit plugin would.

The hook is trusted code. It is loaded only from the source that it is handed, and its output never reaches stdout.
"""
