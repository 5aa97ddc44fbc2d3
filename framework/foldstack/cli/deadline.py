"""The last guard of `--time`, for work that cannot be stopped from within."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from foldstack.running.progress import SO_FAR, Progress, too_short

# Starting and ending the interpreter, which the clock inside it does not see.
UNSEEN_SECONDS = 0.3
# The last stack of a long run can take some seconds more than was set aside for it.
OVERRUN = 1.04


@contextmanager
def hard_stop(seconds: float | None, began: float, progress: Progress) -> Iterator[None]:
    if seconds is None or not 0 < seconds < threading.TIMEOUT_MAX / 2:
        yield
        return
    left = began + OVERRUN * seconds - UNSEEN_SECONDS - time.monotonic()
    timer = threading.Timer(left, _stop, (seconds, progress))
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _stop(seconds: float, progress: Progress) -> None:
    import psutil

    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
    progress.close()
    if not (folder := progress.submitted):
        print(too_short(seconds), file=sys.stderr, flush=True)
        os._exit(2)
    print(f"Time is up. The latest stack is in {folder}.", flush=True)
    # A script that goes by the status would hand in an earlier run's submission.
    os._exit(1 if folder.name.startswith(SO_FAR) else 0)
