"""Models whose `params` go to a library: how those are checked before any training."""

import difflib
import warnings
from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, Self

import numpy as np

from foldstack.api import FitContext, InputError, Model, Sample, did_you_mean
from foldstack_plugins.by_class import outside_params
from foldstack_plugins.models.class_weight import class_weight_fault


class LibraryModel(Model):
    @abstractmethod
    def library(self, context: FitContext) -> str:
        """What to call the learner in a message."""

    @abstractmethod
    def known_params(self, context: FitContext) -> Collection[str]:
        """Every name that `params` may hold, aliases included."""

    @abstractmethod
    def rehearse(self, context: FitContext) -> None:
        """Have the library judge the values in `params`, within milliseconds."""

    def refusals(self, context: FitContext) -> Iterator[InputError]:
        """Parameters that must never reach the library."""
        yield from outside_params(self.params)
        if fault := class_weight_fault(self.params.get("class_weight")):
            yield InputError(fault, ("params", "class_weight"))

    def settings(self, context: FitContext) -> dict[str, Any]:
        """`params` under their main names."""
        for refusal in self.refusals(context):
            raise refusal
        return {self.canonical(name): value for name, value in self.params.items()}

    def given(self, param: str) -> Any:
        """The value of a parameter under any of its names, or None."""
        return next((v for name, v in self.params.items() if self.canonical(name) == param), None)

    def without(self, names: Collection[Any]) -> Self:
        kept = {name: value for name, value in self.params.items() if name not in names}
        return self.model_copy(update={"params": kept})

    def check(self, context: FitContext) -> Iterable[InputError]:
        by_name: dict[Any, InputError] = {}
        for error in (*self.refusals(context), *self._misnamed(context), *self._classes(context)):
            by_name.setdefault(error.place[-1], error)
        return [*by_name.values(), *self.without(by_name)._bad_values(context)]

    def _misnamed(self, context: FitContext) -> Iterator[InputError]:
        known = self.known_params(context)
        first_names: dict[str, str] = {}
        for name, value in self.params.items():
            first = first_names.setdefault(self.canonical(name), name)
            if name not in known:
                hint = did_you_mean(name, filter(self._worth_suggesting, sorted(known)))
                message = f'{self.library(context)} has no parameter "{name}".{hint}'
                yield InputError(message, ("params", name))
            elif first != name and self.params[first] != value:
                message = f'"{first}" and "{name}" are one parameter with two values. Keep one.'
                yield InputError(message, ("params", name))

    def _worth_suggesting(self, name: str) -> bool:
        """An alias that only respells the main name would hide it."""
        main = self.canonical(name)
        return name == main or not difflib.get_close_matches(name, [main], cutoff=0.75)

    def _classes(self, context: FitContext) -> Iterator[InputError]:
        weights = self.params.get("class_weight")
        if not isinstance(weights, Mapping) or class_weight_fault(weights):
            return
        if 0 < context.classes <= max(map(int, weights), default=0):
            message = f"The positions of the classes run from 0 to {context.classes - 1}."
            yield InputError(message, ("params", "class_weight"))

    def _bad_values(self, context: FitContext) -> Iterator[InputError]:
        """A library stops at its first complaint: blame a parameter, drop it, and ask again."""
        complaint = self._complaint(context)
        if complaint is None:
            return
        for name in sorted(self.params, key=lambda name: self.canonical(name) not in complaint):
            rest = self.without([name])
            if rest._complaint(context) != complaint:
                refused = f"{self.library(context)} refuses {name}: {self.params[name]!r}."
                yield InputError(f"{refused} {complaint}", ("params", name))
                yield from rest._bad_values(context)
                return
        yield InputError(f"{self.library(context)} cannot be set up. {complaint}", ("params",))

    def _complaint(self, context: FitContext) -> str | None:
        try:
            with warnings.catch_warnings(action="ignore"):
                self.rehearse(context)
        except Exception as error:  # Each library has its own kinds, and raises built-in ones too.
            return self.explain(error)
        return None

    def explain(self, error: Exception) -> str:
        """The part of a library's error that concerns the user."""
        return str(error).strip().partition("\n")[0]


def toy_sample(context: FitContext) -> Sample:
    """Some rows to rehearse on. A target between 0 and 1 suits every regression loss."""
    classes = max(2, context.classes)
    X = np.random.default_rng(0).uniform(0.1, 0.9, (1000 + classes, 2)).astype(np.float32)
    return Sample(X, X[:, 0] if context.task == "regression" else np.arange(len(X)) % classes)
