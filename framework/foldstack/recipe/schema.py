"""The recipe."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field, ValidationInfo, model_validator

from foldstack.api.columns import Names
from foldstack.api.component import Settings, Task
from foldstack.api.model import Device
from foldstack.api.space import Space
from foldstack.recipe.components import (
    LEARNER,
    UsesCombining,
    UsesMetric,
    UsesModel,
    UsesPostProcessor,
    UsesSplitter,
    UsesStep,
    UsesTransform,
    as_written,
)
from foldstack.recipe.data import Data, Submission

MAX_TRIALS = 10_000
_lower = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)


class Search(Settings):
    """A search over parameters, on the recipe's own folds."""

    sampler: Annotated[Literal["tpe", "random", "grid"], _lower] = Field(
        "tpe", description="How points are picked."
    )
    trials: int | None = Field(
        None, ge=1, le=MAX_TRIALS, description="By default 20, or the whole grid, or any number."
    )
    seconds: float | None = Field(None, gt=0, description="Start no trial after this long.")
    prune: bool = Field(False, description="Give up on trials below the median after early folds.")
    keep: int = Field(1, ge=1, description="How many of the best trials the next level gets.")
    space: Space | None = Field(
        None, description="By default the learner's own. `features.STEP.FIELD` reaches a step."
    )


class PseudoLabels(Settings):
    """Refits each fold with test rows added, labelled by that fold's own first fit."""

    confidence: float = Field(0.9, ge=0, lt=1, description="For classes: the least probability.")
    weight: float = Field(1, gt=0, description="The weight of such a row.")


class Entry(Settings):
    """A learner and the core's options for it, which a recipe writes side by side."""

    learner_kinds: ClassVar[tuple[str, ...]]

    search: Search | None = Field(None, description="Tune its parameters.")

    def fixed(self) -> dict[str, Any]:
        """The recipe entry that gives this, without its search."""
        return dict(as_written(self.model_copy(update={"search": None})))

    @model_validator(mode="wrap")
    @classmethod
    def _set_learner_apart(cls, given: Any, validate: Any, info: ValidationInfo) -> Any:
        fields = {"use": given} if isinstance(given, str) else given
        if not isinstance(fields, dict) or ("use" not in fields and LEARNER in fields):
            return validate(given)
        options = [key for key in cls.recipe_keys() if key != LEARNER]
        if info.context:
            info.context.offer(fields, options)
        learner = {key: value for key, value in fields.items() if key not in options}
        entry = validate({LEARNER: learner} | {k: v for k, v in fields.items() if k in options})
        if shared := set(entry.learner.recipe_keys()).intersection(options, fields):
            raise ValueError(
                f'The key "{min(shared)}" is foldstack\'s own, so {entry.learner.name} would never '
                "get it. Rename that field of the plugin."
            )
        return entry


class ModelEntry(Entry):
    """A base model: `use`, its own fields, and these."""

    learner_kinds = ("model",)

    learner: UsesModel
    features: str | None = Field(None, description="A feature set, to follow the common steps.")
    step_settings: dict[str, Any] = Field(
        {}, description="Changes to steps for this model alone, as in `target_mean.smoothing: 5`."
    )
    target_transform: UsesTransform | None = Field(
        None, description="The scale to learn on; by default the metric's."
    )
    boost_from: str | None = Field(None, description="Start from an earlier model's predictions.")
    most_trees: int | None = Field(
        None, ge=1, description="For a booster that stops early: stop at this count at the latest."
    )
    seeds: int = Field(1, ge=1, le=1000, description="Average this many seeds in every fold.")
    refit: Annotated[bool | Literal["half"] | None, _lower] = Field(
        None,
        description="Predict test rows with one fit on all training rows. With `half`, that fit "
        "has as much say as all the folds' fits together. By default true under time folds only.",
    )
    pseudo_labels: PseudoLabels | None = Field(None, description="Learn from test rows too.")
    device: Device | None = Field(None, description="By default the recipe's.")


class Combiner(Entry):
    """A meta-learner, or any model used as one: `use`, its own fields, and these."""

    learner_kinds = ("meta", "model")

    passthrough: bool = Field(False, description="Give a model the common features as well.")
    learner: UsesCombining


class Recipe(Settings):
    """Everything that decides a submission."""

    task: Annotated[Task, _lower] = Field(description="What kind of target it is.")
    target: str = Field(description="The column to predict.")
    metric: UsesMetric = Field(description="The competition's metric.")
    also_report: list[UsesMetric] = Field([], description="More metrics to show.")
    positive: str | bool | None = Field(
        None, description="The positive class of two; by default the last in sorted order."
    )
    id: str | None = Field(None, description="The id column; by default the sample's first.")
    seed: int = Field(0, ge=0, lt=2**31 - 1000, description="Seeds folds, models and search.")
    plugins: Names = Field([], description="Python files to load, relative to the recipe.")
    data: Data = Field(description="The tables.")
    features: list[UsesStep] = Field([], description="Steps that every model gets.")
    feature_sets: dict[str, list[UsesStep]] = Field(
        {}, description="Further steps, for the models that name the set."
    )
    holdout: float | None = Field(
        None, gt=0, lt=1, description="A share of rows that nothing learns from or selects on."
    )
    cv: UsesSplitter | None = Field(
        None, description="By default five folds, stratified for classes."
    )
    models: dict[str, ModelEntry] = Field(min_length=1, description="The base models, by name.")
    layers: list[Annotated[dict[str, Combiner], Field(min_length=1)]] = Field(
        [], description="Levels between the base models and `meta`, each with named learners."
    )
    meta: Combiner | None = Field(None, description="By default, weights fitted to the metric.")
    postprocess: list[UsesPostProcessor] = Field([], description="Applied to the stack, in order.")
    submission: Submission = Field(Submission(), description="The file to hand in.")
    keep_models: bool = Field(True, description="Keep fitted models, for `foldstack predict`.")
    device: Device = Field("cpu", description="Where models that can use a GPU are fitted.")

    @property
    def scores_labels(self) -> bool:
        return any(metric.submits != "numbers" for metric in (self.metric, *self.also_report))
