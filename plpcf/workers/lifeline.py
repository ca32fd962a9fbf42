"""Ending a group of workers when the process that started them is gone, however it went. POSIX only."""

from __future__ import annotations

import os


def tie_group(lifeline: int, leader: int) -> None:
    """Have the kernel signal the leader's process group when the writing end of this pipe closes."""
    import fcntl

    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -leader)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
