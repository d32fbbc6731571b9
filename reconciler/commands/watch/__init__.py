"""Passes for ever, on every change of the project and on an interval."""
