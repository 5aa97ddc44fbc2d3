"""Base models."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

from pydantic import Field

from foldstack.api.component import Array, Component, Task
from foldstack.api.tree_limit import TreeLimit
from foldstack.errors import InputError

InputForm = Literal["numbers", "filled", "scaled", "frame"]
Device = Literal["cpu", "cuda"]


@dataclass(frozen=True)
class Sample:
    """Rows to learn from. For classes, `y` holds integers from 0, and every class occurs."""

    X: Any
    y: Array
    weights: Array | None = None
    offset: Array | None = None
    """`(rows, outputs)` logits for a Booster to start from. Regression gets residuals in `y`."""


@dataclass(frozen=True)
class FitContext:
    task: Task
    classes: int = 0
    seed: int = 0
    threads: int = 1
    device: Device = "cpu"
    categorical: Mapping[int, int] = field(default_factory=dict)
    """For each column of X that holds the codes of a text column, its number of levels."""
    weighted: bool = False
    """Whether rows have weights, so that `check` can refuse them before any training."""
    limit: TreeLimit = field(default_factory=TreeLimit, compare=False)
    """For `Booster.fit_until_stopped`."""
    present: Sequence[int] = ()
    """For each class in `y`, its position among all of the target's, as a fold may lack some."""


class Model(Component):
    """A learner. The core prepares its inputs, and handles folds, classes and target scales."""

    kind: ClassVar[str] = "model"
    space: ClassVar[Mapping[str, Any]] = {}
    """The default search space over `params`, written as in a recipe."""
    threaded: ClassVar[bool] = False
    """Set if `fit` uses `context.threads`, and gives the same result for any number of them."""
    uses_gpu: ClassVar[bool] = False
    """Set if `fit` follows `context.device`. Then `check` must refuse one that it cannot use."""
    seed_params: ClassVar[tuple[str, ...]] = ("random_state",)

    params: dict[str, Any] = Field({}, description="Passed to the library, over its defaults.")

    def input_form(self) -> InputForm:
        """How X arrives.

        `numbers`: row-major float32; text as level codes; NaN for missing and unseen.
        `filled`: the same with the training median for NaN.
        `scaled`: float64, filled and standardised, with text one-hot encoded.
        `frame`: the feature table itself.
        """
        return "scaled"

    def check(self, context: FitContext) -> Iterable[InputError]:
        """Mistakes in `params` or the device that can be seen without training."""
        return ()

    def canonical(self, param: str) -> str:
        """The main name of a parameter that has aliases, so that a search overrides any of them."""
        return param

    def with_params(self, changes: Mapping[str, Any]) -> Self:
        changed = {self.canonical(name) for name in changes}
        kept = {k: v for k, v in self.params.items() if self.canonical(k) not in changed}
        return self.model_copy(update={"params": {**kept, **changes}})

    @abstractmethod
    def fit(self, train: Sample, context: FitContext) -> Any:
        """Return the fitted model, which must pickle."""

    def predict(self, fitted: Any, X: Any) -> Array:
        """`(rows,)` values, or `(rows, classes)` probabilities, computed on one thread."""
        predict = fitted.predict_proba if hasattr(fitted, "predict_proba") else fitted.predict
        return predict(X)  # type: ignore[no-any-return]

    def importance(self, fitted: Any) -> Array | None:
        """A non-negative figure for each column of X, if one comes at little cost."""
        return None


class TreeEnsemble(Model):
    """A model whose first n trees are the very model that a count of n would have given."""

    tree_param: ClassVar[str] = "n_estimators"
    """The canonical name of the tree count."""

    def trees(self) -> int | None:
        """The count that `params` give, if any."""
        given = (v for k, v in self.params.items() if self.canonical(k) == self.tree_param)
        return next(given, None)

    def with_trees(self, count: int) -> Self:
        return self.with_params({self.tree_param: count})

    def has_stages(self) -> bool:
        """False for parameters under which later trees, or their count, change earlier ones."""
        return True

    @abstractmethod
    def predict_stages(self, fitted: Any, X: Any, counts: Sequence[int]) -> list[Array]:
        """What `predict` would give with each of these ascending tree counts."""


class Booster(TreeEnsemble):
    """A tree ensemble that can find its own tree count, and can start from an offset."""

    def stops_early(self) -> bool:
        return self.trees() is None and self.has_stages()

    @abstractmethod
    def fit_until_stopped(
        self, train: Sample, valid: Sample, context: FitContext
    ) -> tuple[Any, Array]:
        """Add trees until the loss on `valid` has stalled, and keep all of them.

        Returns the fitted model and the loss after each tree, lower being better. `valid`
        must have no other influence: the core picks the count, from other folds' curves.
        To heed `--time`, also stop once `context.limit.reached(losses)`.
        """

    @abstractmethod
    def logits(self, fitted: Any, X: Any, count: int | None) -> Array:
        """For a classifier fitted with an offset: the `(rows, outputs)` amounts to add to it."""
