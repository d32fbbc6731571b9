"""What runs inside a job: the wrapper, the recipes that it is given, and the records that it leaves.

It builds and reads text. Every value that is not the user's own code is quoted here, and nowhere else.
"""
