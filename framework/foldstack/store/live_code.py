"""A digest of code and objects that no file defines, such as those of a notebook cell."""

import io
import sys
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import xxhash
from pydantic import BaseModel

# What Python, pydantic and abc keep on a class. Some of it changes with use, or with its place.
BOOKKEEPING = (
    "__annotat", "__dict__", "__firstlineno__", "__signature__", "__weakref__", "__pydantic_",
    "__slotnames__", "model_fields", "_abc_",
)  # fmt: skip


def is_live(cls: type | FunctionType) -> bool:
    """A script's classes count, too: they may read values that it was started with."""
    if cls.__module__ in ("__main__", None) or "<locals>" in cls.__qualname__:
        return True
    if cls.__module__.partition(".")[0] in sys.stdlib_module_names:
        return False
    return not Path(getattr(sys.modules.get(cls.__module__), "__file__", None) or "").is_file()


def describe(value: Any) -> tuple[str, list[str]]:
    """A digest that covers the global values that the code reads, and the modules that it uses."""
    describer = _Describer(written := io.BytesIO())
    describer.dump(value)
    return xxhash.xxh3_128_hexdigest(written.getvalue()), sorted(describer.modules)


class _Describer(cloudpickle.Pickler):  # type: ignore[misc]
    """Leaves out what differs when the same code runs again: ids, places, the order of sets."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.described: set[type] = set()
        self.modules: set[str] = set()

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
        elif isinstance(value, FunctionType | type) and not is_live(value):
            self.modules.add(value.__module__)
        if isinstance(value, CodeType):
            names = (value.co_names, value.co_varnames, value.co_freevars)
            return value.co_code, value.co_exceptiontable, value.co_consts, names
        if isinstance(value, set | frozenset):
            return sorted(value, key=repr)
        if isinstance(value, dict) and "__file__" in value and "__package__" in value:
            return value.get("__name__")  # How cloudpickle says which module a function is in.
        if not (isinstance(value, type) and is_live(value)):
            return None
        if value in self.described:
            return value.__qualname__
        self.described.add(value)
        own = {k: v for k, v in vars(value).items() if not k.startswith(BOOKKEEPING)}
        if issubclass(value, BaseModel):
            fields = value.model_fields.items()
            own["fields"] = {n: (f.annotation, f.default, f.default_factory) for n, f in fields}
            own["private"] = [each.default for each in value.__private_attributes__.values()]
        return value.__qualname__, value.__bases__, own
