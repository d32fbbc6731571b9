"""Puts the concrete parts together for the command line and the Python API. It decides nothing, and prints nothing."""
