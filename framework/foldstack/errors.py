"""Failures that end in a message instead of a traceback."""

import difflib
import errno
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

Place = tuple[str | int, ...]
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class InputError(Exception):
    """The user's recipe or data is wrong. The command exits with status 2.

    `place` is a path of recipe keys. A component gives it relative to itself, as in
    `InputError("...", ("params", "num_leafs"))`, and the core adds the rest and the line.
    """

    def __init__(self, message: str, place: Place = ()) -> None:
        super().__init__(message, place)
        self.message = message
        self.place = place

    def __str__(self) -> str:
        return self.message

    def each(self) -> list[InputError]:
        return [self]

    def under(self, *keys: str | int) -> InputError:
        return InputError(self.message, (*keys, *self.place))


class InputErrors(InputError):
    """Several mistakes, reported at once."""

    def __init__(self, errors: Iterable[InputError]) -> None:
        self.errors = [single for error in errors for single in error.each()]
        super().__init__("\n".join(error.message for error in self.errors))
        self.args = (self.errors,)

    def each(self) -> list[InputError]:
        return self.errors

    def under(self, *keys: str | int) -> InputError:
        return InputErrors(error.under(*keys) for error in self.errors)


class RunError(Exception):
    """A plugin, a worker or the machine failed. The command exits with status 1."""


class WorkerCrash(RunError):
    """A process died, and with it all tasks that were running."""

    families: set[str]
    """Those of the tasks."""


class PluginError(RunError):
    """A component raised, or returned something unusable."""


@contextmanager
def blame(culprit: str) -> Iterator[None]:
    """Name the component, model or fold in which the block failed."""
    try:
        yield
    except PluginError as error:
        raise PluginError(f"{culprit}: {error}") from error
    except InputError, RunError:
        raise
    except MemoryError:
        raise RunError(
            f"Out of memory in {culprit}. Finished fits are kept. Try fewer --jobs."
        ) from None
    except (Exception, SystemExit) as error:  # An exit with status 0 would pass for success.
        if isinstance(error, OSError) and error.errno in DISK_FULL:
            raise
        frame = traceback.extract_tb(error.__traceback__)[-1]
        spot = f"{Path(frame.filename).name}:{frame.lineno}"
        raise PluginError(f"{culprit}: {type(error).__name__} at {spot}: {error}") from error


@contextmanager
def at(*keys: str | int) -> Iterator[None]:
    """Place any InputError from the block under these recipe keys."""
    try:
        yield
    except InputError as error:
        raise error.under(*keys) from None


class Mistakes:
    """Gathers InputErrors, so that the user sees all of them in one go."""

    def __init__(self) -> None:
        self.found: list[InputError] = []

    def add(self, message: str, *place: str | int) -> None:
        self.found.append(InputError(message, place))

    @contextmanager
    def at(self, *keys: str | int) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.found += error.under(*keys).each()

    def raise_any(self) -> None:
        if self.found:
            raise InputErrors(self.found)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append to a message: the nearest known name, or else some of them."""
    by_lower = {str(option).lower(): str(option) for option in known}
    if close := difflib.get_close_matches(name.lower()[:100], by_lower, n=1):
        return f' Did you mean "{by_lower[close[0]]}"?'
    if not by_lower:
        return ""
    shown = list(by_lower.values())[:12]
    return f" Choose from: {', '.join(shown)}{', ...' if len(by_lower) > len(shown) else '.'}"
