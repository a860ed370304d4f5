"""Have glibc hand freed memory back to the system. Left alone it keeps tens of megabytes."""

import ctypes
import platform

_IS_GLIBC = platform.libc_ver()[0] == "glibc"
_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Before threads start. Each would get a heap of its own, whose free end `release_freed` cannot reach."""
    if _IS_GLIBC:
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def release_freed() -> None:
    if _IS_GLIBC:
        ctypes.CDLL(None).malloc_trim(0)
