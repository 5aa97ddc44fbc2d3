"""What LightGBM, XGBoost and CatBoost share."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from foldstack.api import (
    Array,
    Booster,
    FitContext,
    InputError,
    InputForm,
    Probabilities,
    Sample,
    TreeLimit,
)
from foldstack_plugins.models.class_weight import per_class, reweighted
from foldstack_plugins.models.library import LibraryModel, toy_sample

MOST_TREES = 10_000
LEAST_PATIENCE = 50
# A fit crawls if the last quarter of its trees gained less than these shares of both.
TREES_BEFORE_CRAWL, CRAWL_OF_LOSS, CRAWL_OF_GAIN = 500, 0.002, 0.02
# Once classes are told apart, their loss falls for ever. Summed over the rows, so little is chance.
LEAST_SUMMED_GAIN = 0.1


@dataclass
class Watch:
    """Follows the loss on validation rows, and says when it has stalled."""

    rows: Sample
    patience: int | None
    limit: TreeLimit = field(default_factory=TreeLimit)
    least_gain: float = 0
    losses: list[float] = field(default_factory=list)
    best: int = 0

    def stops(self, score: float, greater_is_better: bool) -> bool:
        return self.stalled(score, greater_is_better) or self.limit.reached(self.losses)

    def stalled(self, score: float, greater_is_better: bool) -> bool:
        # Threads change the last digits of a sum, and those must not decide between two rounds.
        self.losses.append(float(f"{-score if greater_is_better else score:.10g}"))
        if self.losses[-1] < self.losses[self.best]:
            self.best = len(self.losses) - 1
        patience = self.patience or max(LEAST_PATIENCE, self.best // 4)
        if self.patience is None and self._crawls():
            return True
        return len(self.losses) - 1 - self.best >= patience

    def _crawls(self) -> bool:
        """Thousands of trees that gain next to nothing would still have to predict every row."""
        if len(self.losses) < TREES_BEFORE_CRAWL:
            return False
        first, last = self.losses[0], self.losses[self.best]
        gain = self.losses[len(self.losses) * 3 // 4] - last
        crawl = min(CRAWL_OF_LOSS * abs(last), CRAWL_OF_GAIN * (first - last))
        return gain < max(crawl, self.least_gain)


@dataclass(frozen=True)
class Names:
    """What a library calls the things that all boosters have."""

    library: str
    objective: str
    patience: str
    device: str
    class_objectives: Mapping[str, tuple[str, ...]]
    """For each class task, the objectives whose raw scores are logits; the default is first."""
    one_against_all: tuple[str, ...] = ()
    per_column: tuple[str, ...] = ()
    """Parameters that only the real table can be rehearsed with."""
    set_by_core: tuple[str, ...] = ()
    """Parameters that describe the table, or would change what a prediction is."""


class NativeBooster(LibraryModel, Booster):
    uses_gpu: ClassVar[bool] = True
    names: ClassVar[Names]
    default_trees: ClassVar[int] = 100

    @abstractmethod
    def boost(
        self, settings: dict[str, Any], train: Sample, context: FitContext, watch: Watch | None
    ) -> Any:
        """Add the trees that `settings` count, or fewer if `watch` sees the loss stall."""

    @abstractmethod
    def output(self, fitted: Any, X: Any, count: int | None, raw: bool) -> Array:
        """The library's prediction, or its raw score, from the first `count` rounds."""

    @abstractmethod
    def check_gpu(self, context: FitContext) -> None:
        """Raise any exception that says why the library cannot use a GPU."""

    def library(self, context: FitContext) -> str:
        return self.names.library

    def input_form(self) -> InputForm:
        return "numbers"

    def with_class_weight(self, names: Iterable[str], context: FitContext) -> Collection[str]:
        return {*names} if context.task == "regression" else {*names, "class_weight"}

    def refusals(self, context: FitContext) -> Iterator[InputError]:
        yield from super().refusals(context)
        for name, value in self.params.items():
            if value is not None and (fault := self._fault(self.canonical(name), value, context)):
                yield InputError(fault, ("params", name))

    def _fault(self, param: str, value: Any, context: FitContext) -> str | None:
        names = self.names
        if param in names.set_by_core:
            return f"{param} follows from the recipe's features and task. Remove it."
        if param in (self.tree_param, names.patience) and (type(value) is not int or value < 1):
            return f"Give a whole number of 1 or more, not {value!r}."
        if param == names.device and (str(value).lower() == "cpu") != (context.device == "cpu"):
            return "The device is chosen by `device` in the recipe. Remove this parameter."
        if param == names.objective and context.task == "regression":
            if value in (*names.class_objectives["multiclass"], *names.one_against_all):
                return f'The objective "{value}" is for classes, but the task is regression.'
        elif param == names.objective:
            suitable = names.class_objectives[context.task]
            suitable += names.one_against_all if context.task == "multiclass" else ()
            if value not in suitable:
                choices = ", ".join(suitable)
                return f'"{value}" gives no {context.task} probabilities. Choose from: {choices}.'
        return None

    def check(self, context: FitContext) -> Iterable[InputError]:
        if context.device == "cuda":
            try:
                self.without(self.params).check_gpu(context)
            except Exception as error:  # Each library fails in its own way.
                message = f"{self.names.library} cannot use a GPU here, so set `device: cpu`."
                on_cpu = super().check(replace(context, device="cpu"))
                return [InputError(f"{message} {self.explain(error)}"), *on_cpu]
        return super().check(context)

    def rehearse(self, context: FitContext) -> None:
        per_column = [name for name in self.params if self.canonical(name) in self.names.per_column]
        toy, context = toy_sample(context), replace(context, threads=1, categorical={})
        context = replace(context, classes=max(2, context.classes))
        valid = toy if self.stops_early() else None
        fitted, _ = self.without(per_column)._fit(toy, context, 1, valid)
        self.importance(fitted)
        if context.task == "regression" and self.output(fitted, toy.X[:1], None, False).size > 1:
            raise ValueError("It predicts several numbers for each row, where one is needed.")

    def fit(self, train: Sample, context: FitContext) -> Any:
        return self._fit(train, context, self.trees() or self.default_trees)[0]

    def fit_until_stopped(
        self, train: Sample, valid: Sample, context: FitContext
    ) -> tuple[Any, Array]:
        fitted, watch = self.with_trees(MOST_TREES)._fit(train, context, MOST_TREES, valid)
        assert watch is not None
        return fitted, np.array(watch.losses)

    def _fit(
        self, train: Sample, context: FitContext, trees: int, valid: Sample | None = None
    ) -> tuple[Any, Watch | None]:
        settings = {k: v for k, v in self.settings(context).items() if v is not None}
        settings[self.tree_param] = trees
        if context.task != "regression":
            default = self.names.class_objectives[context.task][0]
            objective = settings.setdefault(self.names.objective, default)
            gives_logits = objective not in self.names.one_against_all
            if train.offset is not None and (not gives_logits or settings.get("sigmoid", 1) != 1):
                raise InputError(
                    "To start from another model's predictions, keep the default objective."
                )
        class_weights = per_class(settings.pop("class_weight", None), train.y, context)
        patience, watch = settings.pop(self.names.patience, None), None
        if valid is not None:
            # Judged by an unweighted loss, a class-weighted fit would stop at its first trees.
            valid = reweighted(valid, class_weights)
            if context.task == "binary" and (weight := self.positive_weight(train.y)) != 1:
                valid = reweighted(valid, np.array([1, weight]))
            least_gain = 0 if context.task == "regression" else LEAST_SUMMED_GAIN / len(valid.y)
            watch = Watch(valid, patience, context.limit, least_gain)
        return self.boost(settings, reweighted(train, class_weights), context, watch), watch

    def positive_weight(self, y: Array) -> float:
        """The weight that the library gives to positive rows in training, but not in its metric."""
        return float(self.given("scale_pos_weight") or 1)

    def predict(self, fitted: Any, X: Any) -> Array:
        return self._predict(fitted, X, None)

    def predict_stages(self, fitted: Any, X: Any, counts: Sequence[int]) -> list[Array]:
        return [self._predict(fitted, X, count) for count in counts]

    def _predict(self, fitted: Boosted, X: Any, count: int | None) -> Array:
        predicted = self.output(fitted, X, count, raw=False).reshape(len(X), -1)
        if fitted.context.task == "regression":
            return predicted[:, 0]
        shares = Probabilities.per_class(predicted)
        if self.given(self.names.objective) in self.names.one_against_all:
            shares /= shares.sum(axis=1, keepdims=True)
        return shares

    def logits(self, fitted: Any, X: Any, count: int | None) -> Array:
        return self.output(fitted, X, count, raw=True).reshape(len(X), -1)


@dataclass(frozen=True)
class Boosted:
    model: Any
    context: FitContext
    trees_after: Sequence[int]
    """How many rounds the model holds after each one: LightGBM drops those that find no split."""

    def rounds(self, count: int | None) -> int:
        return self.trees_after[:count][-1]
