"""The one ask/tell loop, and `optimize`, which runs it on a problem.

Nothing is imported here, so that a worker process, which needs only `workers`, starts quickly.
"""
