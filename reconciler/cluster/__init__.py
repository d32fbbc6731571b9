"""A cluster's scheduler and its shared file system, as the engine's ports see them.

It does what it is told and reports what it saw. It never decides, and never repeats a submission.
"""
