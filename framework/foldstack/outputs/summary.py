"""A run's results as a few lines of text."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any


def table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    """Columns with nothing in them are left out."""
    columns = [
        [title, *(shown(row[place]) for row in rows)]
        for place, title in enumerate(header)
        if any(row[place] is not None for row in rows)
    ]
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    return "\n".join("  ".join(line).rstrip() for line in zip(*padded, strict=True))


def shown(value: Any) -> str:
    return "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)


def score_table(results: Mapping[str, Any]) -> tuple[list[str], list[list[Any]]]:
    meta, also, baselines = results["meta"] or {}, list(results["also"]), results["baselines"]
    weights = meta.get("weights") or {}

    def scores(facts: Mapping[str, Any]) -> list[Any]:
        return [facts["score"], facts["holdout"], *(facts["also"][name]["score"] for name in also)]

    rows = []
    for name, model in results["models"].items():
        training = [score for score in model.get("training_folds", ()) if score is not None]
        seconds, weight = model.get("fit_seconds"), weights.get(name)
        rows.append(
            [
                name,
                *scores(model),
                sum(training) / len(training) if training else None,
                None if weight is None else round(weight, 3),
                len(model.get("trials", ())) or None,
                round(sum(seconds), 1) if seconds else None,
            ]
        )
    if len(rows) > 1:
        rows.append([f"best single ({baselines['best_model']})", baselines["best_single"]])
        rows.append(["plain mean", baselines["mean"]])
    rows.append([f"stack ({meta['use']})" if meta else "stack", *scores(results)])
    header = ["model", results["metric"], "holdout", *also, "training", "weight", "trials", "fit s"]
    return header, [[*row, *[None] * (len(header) - len(row))] for row in rows]


def headline(results: Mapping[str, Any]) -> str:
    low, high = map(shown, results["interval"])
    interval = f" (95% interval {low} to {high})" if low else ""
    return f"{results['metric']} {shown(results['score']) or 'undefined'}{interval}"


def summary(results: Mapping[str, Any], folder: Path) -> str:
    fits, seconds = results["fits"], results["seconds"]
    written = [*["submission.csv"] * bool(results["submission"]), "report.html"]
    unscored = results["folds"].count(None) - max(
        m["folds"].count(None) for m in results["models"].values() if m["level"] == 1
    )
    remark = "The stack and its baselines are scored on later folds only.\n" * (unscored > 0)
    return (
        f"{table(*score_table(results))}\n{remark}\n"
        f"Score: {headline(results)}\n"
        f"Fits: {fits['computed']} computed, {fits['reused']} reused. Time: {seconds:.1f} s\n"
        f"Wrote {' and '.join(str(folder / name) for name in written)}"
    )
