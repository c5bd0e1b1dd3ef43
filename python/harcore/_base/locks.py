"""Locks that a forked child never inherits in the hands of a thread that it lacks."""

import os
import threading


def fork_safe_lock() -> "threading.RLock":
    """A fork waits for the lock, so the child finds what it guards whole. It lasts for ever."""
    lock = threading.RLock()
    os.register_at_fork(
        before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
    )
    return lock
