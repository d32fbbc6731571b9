"""Turns a project's files into jobs, or into diagnostics that say where each fault is and how to fix it.

It reads only through the `Source` that it is handed, runs nothing, and never skips a file that it cannot understand.
"""
