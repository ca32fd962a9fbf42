"""A worker process and all that it starts, such as a compiler, which end together."""

from __future__ import annotations

import contextlib
import os
import signal

GRACE = 0.3  # Seconds for a worker to notice the time limit itself, and give what it has.
HAS_GROUPS = os.name == "posix"


class Group:
    """Make one before starting the worker, which must inherit `lifeline` and lead a session of its own."""

    def __init__(self) -> None:
        self.lifeline, self.holder = os.pipe()
        self._leader: int | None = None

    def adopt(self, leader: int) -> None:
        """Have the kernel end the group when this process is gone, however it goes."""
        self._leader = leader
        if HAS_GROUPS:
            import fcntl

            fcntl.fcntl(self.lifeline, fcntl.F_SETOWN, -leader)
            fcntl.fcntl(self.lifeline, fcntl.F_SETFL, os.O_ASYNC)

    def end(self) -> None:
        """End whatever is left of the group. Its leader must not have been waited for, lest its number be reused."""
        if self._leader is not None:
            # A worker that has only just started has no group yet.
            for kill in (os.killpg, os.kill) if HAS_GROUPS else (os.kill,):
                with contextlib.suppress(OSError):
                    kill(self._leader, getattr(signal, "SIGKILL", signal.SIGTERM))
        os.close(self.lifeline)
        os.close(self.holder)
