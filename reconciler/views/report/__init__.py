"""The report: one HTML page that carries its own data, style and code.

It must never load anything, and never treat a project's text as markup: its scripts build nodes, and parse no HTML.
"""
