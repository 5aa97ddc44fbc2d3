"""The command line. It imports a command's code only when that command runs."""

import sys
import time
from collections.abc import Sequence
from importlib import import_module

from foldstack.cli.arguments import parser
from foldstack.errors import InputError, RunError

INTERRUPTED = 130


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
