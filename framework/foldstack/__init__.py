"""From a YAML recipe to a stacked competition submission, with a score you can trust."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from foldstack.errors import InputError, RunError

if TYPE_CHECKING:
    from foldstack.library.estimators import StackClassifier, StackRegressor, StepTransformer
    from foldstack.library.finished import Run
    from foldstack.library.functions import blend, check, init, run, runs
    from foldstack.recipe.schema import Recipe

__all__ = [
    "InputError",
    "Recipe",
    "Run",
    "RunError",
    "StackClassifier",
    "StackRegressor",
    "StepTransformer",
    "blend",
    "check",
    "init",
    "run",
    "runs",
]
_MODULES = {
    "Recipe": "recipe.schema",
    "Run": "library.finished",
    **dict.fromkeys(["blend", "check", "init", "run", "runs"], "library.functions"),
    **dict.fromkeys(["StackClassifier", "StackRegressor", "StepTransformer"], "library.estimators"),
}


def __getattr__(name: str) -> Any:
    # Imported on first use: pandas alone would triple the time of `foldstack --help`.
    if name not in _MODULES:
        raise AttributeError(f"module 'foldstack' has no attribute '{name}'")
    return getattr(import_module(f"foldstack.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
