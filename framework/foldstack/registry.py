"""Finds components: in installed packages, in the recipe's plugin files, or given as classes."""

import __future__

import inspect
import os
import sys
from collections.abc import Iterable
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

import cloudpickle
import pluggy
import xxhash

from foldstack.api import component
from foldstack.api.component import Component
from foldstack.errors import InputError, did_you_mean

KIND_WORDS = {
    "step": "feature step",
    "model": "model",
    "meta": "meta-learner",
    "splitter": "splitter",
    "metric": "metric",
    "transform": "target transform",
    "postprocess": "post-processor",
}


class Registry:
    """The components that one recipe can use, by kind and name."""

    def __init__(self, classes: Iterable[type[Component]] = ()) -> None:
        self._manager = pluggy.PluginManager("foldstack")
        self._manager.add_hookspecs(component)
        self.classes: dict[tuple[str, str], type[Component]] = {}
        self.origins: dict[type[Component], str] = {}
        for point in entry_points(group="foldstack"):
            try:
                plugin = point.load()
            except Exception as error:
                package = point.dist.name if point.dist else point.value
                raise InputError(
                    f'The plugin "{point.value}" failed to import: {error!r}. '
                    f"Repair or uninstall the package {package}."
                ) from None
            self._register(plugin, point.value)
        for given in classes:
            self._add(given, "the plugins argument")

    def load_file(self, path: Path) -> None:
        if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises for an overlong name.
            raise InputError(f"There is no plugin file {path}.")
        try:
            module = _import_file(path)
        except (Exception, SystemExit) as error:
            raise InputError(f"The plugin {path} failed to import: {error!r}") from None
        self._register(module, str(path))

    def has(self, kind: str, name: str) -> bool:
        return (kind, name.casefold()) in self.classes

    def find(self, name: str, *kinds: str) -> type[Component]:
        """The class of this name, in the first of the kinds that has one."""
        for kind in kinds:
            if self.has(kind, name):
                return self.classes[kind, name.casefold()]
        known = [other for kind, other in self.classes if kind in kinds]
        raise InputError(f'There is no {KIND_WORDS[kinds[0]]} "{name}".{did_you_mean(name, known)}')

    def _register(self, plugin: object, origin: str) -> None:
        if self._manager.is_registered(plugin):
            return
        others = self._manager.get_plugins()
        self._manager.register(plugin, origin)
        try:
            answers = self._manager.subset_hook_caller("foldstack_components", others)()
            classes = [found for answer in answers for found in answer]
        except Exception as error:
            raise InputError(f"foldstack_components in {origin} failed: {error!r}") from None
        if not classes:
            raise InputError(
                f"The plugin {origin} registers nothing. Give it a function "
                "foldstack_components, marked @hookimpl, that returns its classes."
            )
        for found in classes:
            self._add(found, origin)

    def _add(self, found: type[Component], origin: str) -> None:
        if not (inspect.isclass(found) and issubclass(found, Component) and hasattr(found, "kind")):
            raise InputError(f"{found!r} from {origin} must extend a class of foldstack.api.")
        if not isinstance(getattr(found, "name", None), str):
            raise InputError(f'{found.__name__} from {origin} needs a name: name = "..."')
        if lacking := ", ".join(sorted(found.__abstractmethods__)):
            raise InputError(f"{found.__name__} from {origin} must define {lacking}.")
        rival = self.classes.setdefault((found.kind, found.name.casefold()), found)
        if rival is not found:
            raise InputError(
                f'Two plugins add a {KIND_WORDS[found.kind]} named "{found.name}": '
                f"{rival.__name__} from {self.origins[rival]} and {found.__name__} from {origin}. "
                "Rename one."
            )
        self.origins[found] = origin


def _import_file(path: Path) -> ModuleType:
    source = path.read_bytes()
    # Named by content, so that an edit in a long-lived process makes a new module.
    name = f"foldstack_local_{xxhash.xxh3_64_hexdigest(source)}"
    known = name in sys.modules
    module = sys.modules.setdefault(name, ModuleType(name))
    module.__file__ = str(path.resolve())
    if not known:
        try:
            # As text, annotations pickle even if they name what is defined later, or never.
            exec(compile(source, path, "exec", __future__.annotations.compiler_flag), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
        # Workers and later processes cannot import it, so its classes travel whole.
        cloudpickle.register_pickle_by_value(module)
    return module
