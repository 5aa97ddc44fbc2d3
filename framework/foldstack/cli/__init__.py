"""The command line. It imports a command's code only when that command runs."""

import gc
import sys
import time
from collections.abc import Sequence
from importlib import import_module

from foldstack.cli.arguments import parser
from foldstack.errors import InputError, RunError

INTERRUPTED = 130
# Imports make many objects and no garbage, and go faster if it is looked for less often.
YOUNG_OBJECTS = 50_000


def program() -> int:
    """`main` for a process that does nothing else."""
    gc.set_threshold(YOUNG_OBJECTS)
    status = main()
    gc.freeze()  # Spares the exit a search for garbage through every library.
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    began = time.monotonic()
    given = parser().parse_args(arguments)
    given.began = began
    try:
        module = import_module(f"foldstack.cli.{given.module}")
        getattr(module, given.command.replace("-", "_") + "_command")(given)
    except InputError as error:
        print(error, file=sys.stderr)
        return 2
    except (RunError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    except MemoryError:
        print("Out of memory. Finished fits are kept. Try fewer --jobs.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Stopped. The same command goes on from the last finished fit.", file=sys.stderr)
        return INTERRUPTED
    return 0
