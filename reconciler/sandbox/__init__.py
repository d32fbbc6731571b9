"""A private, real Slurm on loopback, for trying manifests and for the tests.

It must never touch the machine's own Slurm, munge or database, admit other users, or leave a process behind.
"""

from reconciler.sandbox.sandbox import Sandbox
from reconciler.sandbox.ssh import LoginNode

__all__ = ["LoginNode", "Sandbox"]
