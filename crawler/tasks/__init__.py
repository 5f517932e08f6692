"""Run independent tasks: in this process, in a pool of processes, or on Dask.

A task may run twice or die half way, so it writes only files with new, unique names. The caller commits.
"""

from crawler.tasks.running import run_tasks, slots, with_checked_workers

__all__ = ["run_tasks", "slots", "with_checked_workers"]
