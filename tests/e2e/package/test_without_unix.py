"""The offline commands need none of the modules and functions that Windows lacks."""

import subprocess
import sys

from tests.support.folder import Folder

# The standard library has made its own choices by then, which on Windows would be others.
WITHOUT_UNIX = """
import getpass, os, pathlib, shutil, signal, subprocess, sys, tempfile
for module in "fcntl termios tty pty pwd grp resource syslog".split():
    sys.modules[module] = None
for function in "getuid geteuid getgid killpg fork setsid getpgid".split():
    delattr(os, function)
for name in "SIGALRM SIGKILL SIGUSR1 SIGHUP alarm".split():
    delattr(signal, name)
from reconciler.cli.main import main
main()
"""


def test_the_offline_commands(tmp_path):
    folder = Folder(tmp_path).configure("policy: policy.py")
    folder.write({"policy.py": "def job_submit(job, uid):\n    return 0\n", "a.sbatch": "#!/bin/bash\ntrue\n"})
    folder.write({"jobs/a.yaml": "run: echo\ncheckpoint: true\n"}).commit()
    env = {"PATH": "/usr/bin", "USERNAME": "me"}
    for command in ("validate", "render a", "schema", "convert a.sbatch", "plan --against HEAD", "-C new init"):
        arguments = [sys.executable, "-c", WITHOUT_UNIX, *command.split()]
        done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, env=env)
        assert done.returncode == 0, done.stderr
