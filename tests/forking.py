"""Processes forked from a server that has imported the libraries, which takes a new one seconds.

They are for tests that need a process to stop or kill. A test of how a process starts or exits, of
what it imports, or of what differs between two interpreters needs `support.fresh_cli` instead.
"""

import multiprocessing
import os
import sys
import tempfile
from functools import cache
from pathlib import Path

LIBRARIES = [
    *("foldstack.cli", "foldstack.report", "foldstack.running.run", "foldstack_plugins.models"),
    *("distributed", "lightgbm", "loky", "optuna", "sklearn.ensemble", "sklearn.linear_model"),
]


@cache
def context():
    """The server keeps the folder and the environment of the first call."""
    if sys.platform != "linux":  # Elsewhere, system libraries may not survive a fork.
        return multiprocessing.get_context("spawn")
    from multiprocessing import forkserver

    forkserver.set_forkserver_preload(LIBRARIES)
    forkserver.ensure_running()
    return multiprocessing.get_context("forkserver")


def start(code, *arguments, out=os.devnull, err=os.devnull):
    """Like `python -c` in the current folder, writing to these files."""
    process = context().Process(target=_execute, args=(code, arguments, out, err))
    process.start()
    return process


def script(code, *arguments):
    """Runs the code to its end. Returns the exit status, the output and the errors."""
    with tempfile.TemporaryDirectory() as folder:
        out, err = Path(folder, "out"), Path(folder, "err")
        process = start(code, *arguments, out=out, err=err)
        process.join(300)
        process.kill()
        return process.exitcode, out.read_text(), err.read_text()


def _execute(code, arguments, out, err):
    for number, path in ((1, out), (2, err)):
        with Path(path).open("w") as file:
            os.dup2(file.fileno(), number)
    sys.argv = ["-c", *map(str, arguments)]
    exec(code, {"__name__": "__main__"})
