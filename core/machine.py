"""What this process may use of the machine."""

import os


def cores() -> int:
    """Only Linux can confine a process to some of them."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
