"""Runs a command, and measures its time and the memory of all of its processes."""

import itertools
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

FOLDSTACK = [sys.executable, "-m", "foldstack"]


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_mib: int
    output: str


def seconds(work) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def measure(*command: object) -> Measured:
    """Memory is the highest sum of resident sizes, sampled ten times a second."""
    began, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        process = psutil.Popen([str(part) for part in command], stdout=out, stderr=err)
        for sample in itertools.count():
            if sample % 10 == 0:  # Listing them takes time from a command that uses all cores.
                family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(map(_resident, family)))
            with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
                process.wait(0.1)
                break
        seconds = time.perf_counter() - began
        for file in (out, err):
            file.seek(0)
        if process.returncode:
            raise SystemExit(f"{command} failed:\n{err.read()[-3000:]}")
        return Measured(seconds, peak // 2**20, out.read())


def _resident(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return process.memory_info().rss
    return 0
