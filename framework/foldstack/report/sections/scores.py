"""Every model beside the stack, over all rows and fold by fold."""

from collections.abc import Sequence
from itertools import zip_longest
from statistics import fmean, stdev
from typing import Any

from foldstack.report import plots
from foldstack.report.data import Entry, ReportData, known
from foldstack.report.parts import Figure, Section, Table, clip, settings
from foldstack.stacking.stack import STACK

MODELS = 200
METRICS = 10
FOLDS = 100


def models(data: ReportData) -> Section:
    results = data.results
    section = Section("Models", "Every model beside the stack, best first.")
    shown = section.first(MODELS, data.models, "models, the best ones")
    entries = [(STACK, results), *shown]
    if any(len(_known(entry, "folds")) > len(_known(results, "folds")) for _, entry in shown):
        section.remarks.append(
            "Each level is scored on fewer folds than the one below. Compare the stack with the "
            "best single model at the top, which is scored on the stack's rows."
        )
    uses = {STACK: results.get("meta") or {}, **dict(shown)}
    section.parts.append(
        _table(
            clip(results["metric"]),
            "The score comes from rows that a model did not learn from. Spread is its standard "
            "deviation over folds.",
            [
                {
                    "Model": clip(name),
                    "Kind": clip(uses[name].get("use", "")),
                    "Level": entry.get("level"),
                    "Score": entry["score"],
                    "Spread": stdev(own) if len(own := _known(entry, "folds")) > 1 else None,
                    "Holdout": entry.get("holdout"),
                    "Training": fmean(own) if (own := _known(entry, "training_folds")) else None,
                    "Trees": round(fmean(own)) if (own := _known(entry, "trees")) else None,
                }
                for name, entry in entries
            ],
        )
    )
    if metrics := section.first(METRICS, list(results.get("also") or {}), "other metrics"):
        rows = [{"Model": clip(name), **_other_scores(entry, metrics)} for name, entry in entries]
        section.parts.append(
            _table("Other metrics", "The same predictions, scored otherwise.", rows)
        )
    if given := [
        (clip(name), settings(entry["params"])) for name, entry in shown if entry["params"]
    ]:
        explanation = "What each model was fitted with, over its library's defaults."
        section.parts.append(Table("Parameters", explanation, ("Model", "Parameters"), given, True))
    return section


def folds(data: ReportData) -> Section:
    section = Section("Folds", "Whether the scores hold from one fold to the next.")
    shown = section.first(len(plots.COLOURS), data.models, "models, the best ones")
    entries = [(STACK, data.results), *shown]
    count = max(len(entry["folds"]) for _, entry in entries)
    numbers = section.first(FOLDS, range(count), "folds, the first ones")
    columns: list[tuple[int, str, Sequence[float | None]]] = []
    for key, title, explanation in (
        ("folds", "Validation", "Each fold's score on the rows that it left out."),
        (
            "training_folds",
            "Training",
            "On its own rows. Far better than validation is overfitting.",
        ),
    ):
        traces = []
        for place, (name, entry) in enumerate(entries):
            if _known(entry, key):
                scores, colour = entry[key][:FOLDS], (plots.INK, *plots.COLOURS)[place]
                traces.append(
                    plots.line(name, numbers[: len(scores)], scores, colour, "lines+markers")
                )
                columns.append((place, f"{clip(name)}, {title.lower()}", scores))
        layout = {
            "xaxis": plots.counting_axis("fold", len(numbers)),
            "yaxis": plots.axis(data.results["metric"]),
            "height": 310 + 16 * len(entries),
        }
        if traces:
            section.parts.append(Figure(title, explanation, traces, layout))
    if columns:
        _, header, cells = zip(*sorted(columns, key=lambda column: column[0]), strict=True)
        rows = list(zip_longest(numbers, *cells))
        explanation = "Training beside validation."
        section.parts.append(Table("Scores per fold", explanation, ("Fold", *header), rows, True))
    return section


def _known(entry: Entry, key: str) -> list[float]:
    return [value for value in entry.get(key) or () if known(value)]


def _other_scores(entry: Entry, metrics: Sequence[str]) -> dict[str, float | None]:
    also = entry.get("also") or {}
    return {
        clip(metric) + suffix: also.get(metric, {}).get(key)
        for metric in metrics
        for key, suffix in (("score", ""), ("holdout", ", holdout"))
    }


def _table(title: str, explanation: str, rows: list[dict[str, Any]]) -> Table:
    """Without the columns that no row has a value for."""
    header = [key for key in rows[0] if any(row[key] is not None for row in rows)]
    return Table(title, explanation, header, [[row[key] for key in header] for row in rows])
