"""Hands freed memory back to the system, so that other processes can have it."""

import ctypes
import platform

import pyarrow as pa


def release_freed_memory() -> None:
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":  # It keeps all that lies below a block still in use.
        ctypes.CDLL(None).malloc_trim(0)
