"""What differs between two runs: their recipes, and their scores on the same rows."""

from collections.abc import Iterator, Mapping
from typing import Any

from foldstack.errors import InputError
from foldstack.ledger.matching import match_runs
from foldstack.ledger.records import StoredRun
from foldstack.ledger.stored import StoredPredictions
from foldstack.outputs.results import plain
from foldstack.registry import Registry
from foldstack.scoring.judge import predicted_rows


def compare_runs(first: StoredRun, second: StoredRun, registry: Registry) -> dict[str, Any]:
    """`difference` is the second's score less the first's, under the first's metric."""
    before, after = (dict(_flat(run.results["recipe"])) for run in (first, second))
    changes = [
        {"key": key, "first": before.get(key), "second": after.get(key)}
        for key in {**before, **after}
        if before.get(key) != after.get(key)
    ]
    comparison = {
        "runs": [
            {key: run.results[key] for key in ("run", "name", "metric", "score")}
            for run in (first, second)
        ],
        "changes": changes,
        **dict.fromkeys(["difference", "interval", "better", "unpaired"]),
    }
    try:
        comparison |= _paired(StoredPredictions(first), StoredPredictions(second), registry)
    except InputError as error:
        comparison["unpaired"] = error.message
    return dict(plain(comparison))


def _paired(
    first: StoredPredictions, second: StoredPredictions, registry: Registry
) -> dict[str, Any]:
    problem, theirs, ours = (
        first.problem(registry),
        second.final()[match_runs(first, second)],
        first.final(),
    )
    if not len(predicted_rows(ours, predicted_rows(theirs))):
        raise InputError("No row is scored in both runs.")
    low, high = problem.judge.interval(theirs, problem.groups, minus=ours)
    rose, fell = ("second", "first")[:: 1 if problem.metric.greater_is_better else -1]
    better = rose if low > 0 else fell if high < 0 else None
    return {"difference": (low + high) / 2, "interval": (low, high), "better": better}


def _flat(value: Any, *place: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list) and any(isinstance(item, Mapping) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, Mapping) and value:
        for key, item in value.items():
            yield from _flat(item, *place, str(key))
    else:
        yield ".".join(place), value
