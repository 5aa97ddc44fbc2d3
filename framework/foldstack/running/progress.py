"""What a run says while it works: nothing, plain lines, or bars."""

import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

SO_FAR = "so-far-"
"""Starts the name of the folder for early stacks, beside an earlier run's submission."""


class Progress:
    """Says nothing."""

    def __init__(self) -> None:
        self.submitted: Path | None = None
        self._said: set[str] = set()

    def note(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._say(text)

    def loading(self, plugin: Path) -> None:
        self.note(f"Loading the plugin file {plugin}, which runs its code.")

    def expect(self, model: str, fits: int) -> None:
        """About so many fits are coming, unless the store has them."""

    def fitted(self, model: str, label: str) -> None:
        """One more fit has been computed."""

    def finished(self, model: str) -> None:
        """The model needs no more fits."""

    def close(self) -> None:
        """The run is over."""

    def _say(self, text: str) -> None:
        pass


class Lines(Progress):
    def __init__(self) -> None:
        super().__init__()
        self._began, self._done = time.monotonic(), Counter[str]()

    def fitted(self, model: str, label: str) -> None:
        self._done[model] += 1
        seconds = time.monotonic() - self._began
        self._say(f"[{seconds:6.1f} s] fitted {label} ({self._done[model]} so far)")

    def _say(self, text: str) -> None:
        print(text, file=sys.stderr, flush=True)


class Bars(Progress):
    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        super().__init__()
        self._bars = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            console=Console(stderr=True),
            transient=True,
        )
        self._tasks: dict[str, Any] = {}
        self._expected, self._done = Counter[str](), Counter[str]()

    def expect(self, model: str, fits: int) -> None:
        self._expected[model] = fits
        self._show(model)

    def fitted(self, model: str, label: str) -> None:
        self._done[model] += 1
        self._show(model)

    def finished(self, model: str) -> None:
        if model in self._tasks:
            self._bars.remove_task(self._tasks.pop(model))

    def close(self) -> None:
        self._bars.stop()

    def _show(self, model: str) -> None:
        if model not in self._tasks:
            self._bars.start()
            self._tasks[model] = self._bars.add_task(model)
        done = self._done[model]
        self._bars.update(
            self._tasks[model], completed=done, total=max(done, self._expected[model])
        )

    def _say(self, text: str) -> None:
        self._bars.console.print(text, markup=False, highlight=False, emoji=False, soft_wrap=True)


def for_stderr() -> Progress:
    return Bars() if sys.stderr.isatty() else Lines()


def too_short(seconds: float, needed: str = "one model") -> str:
    return (
        f"A budget of {seconds:g} s is too short to finish {needed}. Raise --time. "
        "The fits that finished are kept, and the next run goes on from them."
    )
