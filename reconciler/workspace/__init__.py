"""Builds the parts for a project: reads its files and opens its clusters. It decides nothing, and prints nothing."""
