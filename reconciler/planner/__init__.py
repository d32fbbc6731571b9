"""Decides what a pass does, as a pure function of the declared jobs, the ledger and one observation.

It never reads a clock, draws a random number or touches a cluster.
"""
