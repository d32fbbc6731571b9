"""Durable memory: stores that hold a ledger and swap it for its successor atomically.

A store never decides anything, and never takes a failure to read for an empty ledger.
"""
