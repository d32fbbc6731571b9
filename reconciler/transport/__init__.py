"""Moves bytes to a cluster and back: locally, by asyncssh or by OpenSSH, as framed scripts in one bash session.

It must never know Slurm, repeat a request by itself, or pass off a cut reply as a whole one.
"""
