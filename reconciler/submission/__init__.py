"""Turns the actions of a plan into requests to Slurm and rows of the ledger. It sends and stores nothing."""
