"""A project's files, from a folder or from a git commit, and what git knows about them.

It never shows what lies outside the project's root or inside `.git`, and never changes the working tree.
"""
