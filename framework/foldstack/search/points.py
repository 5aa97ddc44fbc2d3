"""Proposes points of a search space: a whole grid, or the next batch from Optuna."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import ConfigDict, TypeAdapter

from foldstack.api.columns import as_list
from foldstack.api.model import Model
from foldstack.api.space import Dimension, Space
from foldstack.api.stack import MetaLearner
from foldstack.errors import InputError, Mistakes, did_you_mean
from foldstack.recipe.schema import MAX_TRIALS, Search

# Fixed, so that the trials do not depend on how many workers there are.
BATCH = 4
RANDOM_TRIALS = 4
Point = dict[str, Any]
_SPACE: TypeAdapter[Space] = TypeAdapter(Space, config=ConfigDict(defer_build=True))


@dataclass(frozen=True)
class Outcome:
    """A past trial, as the sampler hears of it."""

    point: Point
    loss: float | None
    early_losses: tuple[float, ...]


def space_of(search: Search, learner: Model | MetaLearner) -> dict[str, Dimension]:
    """The recipe's space or else the default one, verified."""
    space = search.space if search.space is not None else _default_space(learner)
    mistakes = Mistakes()
    if not space:
        mistakes.add("The space is empty. Name parameters, each with its values.", "space")
    for position, (name, dimension) in enumerate(space.items()):
        earlier = list(space)[:position]
        for other, wanted in dimension.when.items():
            with mistakes.at("space", name, "when"):
                _check_condition(other, as_list(wanted), {each: space[each] for each in earlier})
    mistakes.raise_any()
    return space


def _check_condition(name: str, wanted: Sequence[Any], earlier: Mapping[str, Dimension]) -> None:
    if name not in earlier:
        raise InputError(f'"{name}" must stand earlier in the space.{did_you_mean(name, earlier)}')
    if (choices := earlier[name].choices) and not any(value in choices for value in wanted):
        listed = ", ".join(map(str, choices))
        raise InputError(f'This never holds: "{name}" is one of {listed}. Name one of those.')


def _default_space(learner: Model | MetaLearner) -> dict[str, Dimension]:
    """Without what the recipe has fixed."""
    main_name = learner.canonical if isinstance(learner, Model) else str
    fixed = {*learner.model_fields_set, *map(main_name, getattr(learner, "params", ()))}
    space: dict[str, Dimension] = {}
    for name, dimension in _SPACE.validate_python(learner.space).items():
        if main_name(name) not in fixed and all(other in space for other in dimension.when):
            space[name] = dimension
    return space


def grid(space: Mapping[str, Dimension]) -> list[Point]:
    points: list[Point] = [{}]
    for name, dimension in space.items():
        values = _grid_values(name, dimension)
        if sum(len(values) if _applies(dimension, point) else 1 for point in points) > MAX_TRIALS:
            raise InputError(f"The grid has over {MAX_TRIALS:,} points. Use tpe.", ("space",))
        points = [
            point | change
            for point in points
            for change in (
                [{name: value} for value in values] if _applies(dimension, point) else [{}]
            )
        ]
    return points


def corners(space: Mapping[str, Dimension]) -> list[tuple[str, Point]]:
    """Every listed value and bound once, with its conditions met, for checks before training."""
    return [
        (name, {other: as_list(values)[0] for other, values in each.when.items()} | {name: value})
        for name, each in space.items()
        for value in (each.choices[:20] if each.choices else [each.low, each.high])
    ]


def propose(
    space: Mapping[str, Dimension], sampler: str, seed: int, past: Sequence[Outcome]
) -> list[Point]:
    """The next batch. It depends on nothing else, so a search resumes as it would have run."""
    import optuna
    from optuna.samplers import RandomSampler, TPESampler
    from optuna.trial import TrialState, create_trial

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    # A sampler that is seeded alike each time would replay its first batch.
    seed = (seed * 1_000_003 + len(past)) % 2**32
    with warnings.catch_warnings(action="ignore"):
        tpe = TPESampler(seed=seed, n_startup_trials=RANDOM_TRIALS, constant_liar=True)
        study = optuna.create_study(sampler=tpe if sampler == "tpe" else RandomSampler(seed))
        ranges = {name: _distribution(dimension) for name, dimension in space.items()}
        for outcome in past:
            finished = outcome.loss is not None
            if finished or outcome.early_losses:
                trial = create_trial(
                    state=TrialState.COMPLETE if finished else TrialState.PRUNED,
                    value=outcome.loss,
                    params={n: _encoded(space[n], value) for n, value in outcome.point.items()},
                    distributions={name: ranges[name] for name in outcome.point},
                    intermediate_values=dict(enumerate(outcome.early_losses)),
                )
                study.add_trial(trial)
        points = [_suggest(study.ask(), space) for _ in range(BATCH)]
    optuna.logging.set_verbosity(verbosity)
    return points


def _suggest(trial: Any, space: Mapping[str, Dimension]) -> Point:
    point: Point = {}
    for name, each in space.items():
        if not _applies(each, point):
            continue
        if each.choices:
            point[name] = each.choices[trial.suggest_categorical(name, range(len(each.choices)))]
        elif _is_whole(each):
            point[name] = trial.suggest_int(
                name, each.low, each.high, step=each.step or 1, log=each.log
            )
        else:
            point[name] = trial.suggest_float(
                name, each.low, each.high, step=each.step, log=each.log
            )
    return point


def _distribution(each: Dimension) -> Any:
    from optuna import distributions

    # Choices go by position, because Optuna cannot hold lists or mappings.
    if each.choices:
        return distributions.CategoricalDistribution(range(len(each.choices)))
    low, high = each.low or 0, each.high or 0
    if _is_whole(each):
        return distributions.IntDistribution(int(low), int(high), each.log, int(each.step or 1))
    return distributions.FloatDistribution(low, high, each.log, each.step)


def _encoded(dimension: Dimension, value: Any) -> Any:
    return [repr(c) for c in dimension.choices].index(repr(value)) if dimension.choices else value


def _is_whole(dimension: Dimension) -> bool:
    return all(isinstance(n, int) for n in (dimension.low, dimension.high, dimension.step or 1))


def _applies(dimension: Dimension, point: Point) -> bool:
    conditions = dimension.when.items()
    return all(name in point and point[name] in as_list(values) for name, values in conditions)


def _grid_values(name: str, dimension: Dimension) -> Sequence[Any]:
    if dimension.choices:
        return dimension.choices
    assert dimension.low is not None and dimension.high is not None
    if dimension.log or not (dimension.step or _is_whole(dimension)):
        raise InputError("A grid needs a list of values here, or a step.", ("space", name))
    step = dimension.step or 1
    count = math.floor(min((dimension.high - dimension.low) / step + 1e-9, MAX_TRIALS)) + 1
    return [round(dimension.low + n * step, 12) for n in range(count)]
