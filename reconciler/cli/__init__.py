"""The command line: flags, printing and exit codes. It decides nothing that the Python API would decide otherwise."""
