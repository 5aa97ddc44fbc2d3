"""One Dask worker against two, on loopback: cluster.py RECIPE DATA"""

import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from distributed import Client
from measuring import FOLDSTACK, measure


def seconds_with(workers: int, recipe: str, data: str) -> float:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [["scheduler", "--port", str(port), *quiet]]
    commands += [["worker", address, "--nthreads", "1", "--no-nanny", *quiet]] * workers
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        for command in commands:
            process = subprocess.Popen([*dask, *command], stderr=subprocess.DEVNULL)
            stack.callback(process.kill)
        with Client(address) as client:
            client.wait_for_workers(workers)
        folders = ("--data", data, "--out", Path(scratch, "out"), "--cache", Path(scratch, "store"))
        return measure(*FOLDSTACK, "run", recipe, *folders, "--cluster", address).seconds


if __name__ == "__main__":
    one, two = (seconds_with(workers, *sys.argv[1:]) for workers in (1, 2))
    print(f"one worker: {one:.1f} s; two: {two:.1f} s; {one / two:.2f} times as fast")
