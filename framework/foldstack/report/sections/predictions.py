"""The stack's predictions against the truth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldstack.api import Array, Probabilities, Target
from foldstack.report import curves, plots
from foldstack.report.data import ReportData
from foldstack.report.parts import Figure, Section, clip
from foldstack.stacking.stack import STACK

ROWS = 100_000
CELLS = 10_000_000
POINTS = 1_500
CLASSES = 20
HISTOGRAM_BINS = 60


@dataclass(frozen=True)
class Scored:
    """The training or the holdout rows, or a weighted sample of them."""

    name: str
    colour: str
    target: Target
    weights: Array
    predicted: Array
    final: Array
    """After any post-processor that picks labels."""


def predictions(data: ReportData) -> Section:
    section = Section(
        "Predictions",
        "The stack against the truth. Training rows are predicted out of fold, by models that did "
        "not learn from them.",
    )
    sets = _scored_sets(data, section)
    if sets and data.target.task == "regression":
        section.parts += [_scatter(sets, section), _residuals(sets)]
    elif sets:
        commonest = np.argsort(-np.bincount(data.target.codes), kind="stable").tolist()
        shown = section.first(CLASSES, commonest, "classes in the confusion matrix, the commonest")
        curved: Sequence[int] = [1]
        if data.target.task == "multiclass":
            curved = section.first(
                len(plots.COLOURS), commonest, "ROC curves, the commonest classes'"
            )
        section.parts += [*_roc(sets, sorted(curved)), _calibration(sets)]
        section.parts += [_confusion(scored, np.sort(shown)) for scored in sets]
    return section


def _scored_sets(data: ReportData, section: Section) -> list[Scored]:
    sources = [("training", np.arange(len(data.target)), data.out_of_fold)]
    if data.holdout is not None and len(data.holdout_rows):
        sources.append(("holdout", data.holdout_rows, data.holdout))
    limit, sets = min(ROWS, CELLS // data.target.outputs), []
    for (name, rows, stacked), colour in zip(sources, plots.COLOURS, strict=False):
        present = np.flatnonzero(np.isfinite(stacked.final[:, 0]))
        taken, target, weights = curves.weighted_sample(data.target.take(rows[present]), limit)
        if len(present) > limit:
            sizes = f"{len(taken):,} of {len(present):,} {name} rows"
            section.remarks.append(f"Estimated from a sample of {sizes}.")
        if len(taken):
            own = (each[present[taken]] for each in (stacked.columns[STACK], stacked.final))
            sets.append(Scored(name, colour, target, weights, *own))
    if data.target.weights is not None:
        section.remarks.append("Rows count by their weights.")
    return sets


def _roc(sets: list[Scored], classes: Sequence[int]) -> list[Figure]:
    """Two classes need one figure. More get one for each set of rows."""
    binary = sets[0].target.task == "binary"
    figures: dict[str, list[plots.Spec]] = {}
    for scored in sets:
        shares = Probabilities.per_class(scored.predicted)
        for code, colour in zip(classes, plots.COLOURS, strict=False):
            positive = scored.target.codes == code
            if positive.any() and not positive.all():
                false, true, area = curves.roc(positive, shares[:, code], scored.weights)
                name = scored.name if binary else clip(scored.target.classes[code], 21)
                trace = plots.line(
                    f"{name}, AUC {area:.4f}", false, true, scored.colour if binary else colour
                )
                figures.setdefault("ROC" if binary else f"ROC, {scored.name}", []).append(trace)
    subject = f'"{clip(sets[0].target.classes[1])}"' if binary else "each class"
    explanation = f"How well {subject} is told from the rest. The diagonal is chance."
    layout = {
        "xaxis": plots.axis("false positive rate"),
        "yaxis": plots.axis("true positive rate"),
        "legend": {"orientation": "v", "x": 1, "xanchor": "right", "y": 0.02},
    }
    return [
        Figure(title, explanation, [plots.guide([0, 1], [0, 1]), *traces], layout)
        for title, traces in figures.items()
    ]


def _calibration(sets: list[Scored]) -> Figure:
    traces, binary = [], sets[0].target.task == "binary"
    for scored in sets:
        right = scored.target.codes == (1 if binary else scored.target.decide(scored.predicted))
        means = curves.calibration(scored.predicted.max(axis=1), right, scored.weights)
        traces.append(plots.line(scored.name, *means, scored.colour, "lines+markers"))
    subject = "the positive class" if binary else "the likeliest class"
    explanation = f"On the diagonal, {subject} comes up as often as predicted."
    layout = {"xaxis": plots.axis("predicted probability"), "yaxis": plots.axis("observed share")}
    return Figure("Calibration", explanation, [_diagonal(traces), *traces], layout)


def _confusion(scored: Scored, shown: Array) -> Figure:
    target = scored.target
    counts = curves.confusion(target.codes, target.decide(scored.final), scored.weights, shown)
    names = [target.classes[code] for code in shown]
    if counts[-1].any() or counts[:, -1].any():
        names.append("(all others)")
    counts = counts[: len(names), : len(names)]
    with np.errstate(invalid="ignore"):
        shares = counts / counts.sum(axis=1, keepdims=True)
    # Weights may sum to 1.
    count = "%{text:,.0f}" if counts.sum() >= len(target) / 2 else "%{text:,.3~r}"
    return plots.heatmap(
        f"Confusion matrix, {scored.name}",
        "Rows by actual and predicted class, shaded within each actual class.",
        names,
        shares,
        ("predicted", "actual"),
        zmin=0,
        zmax=1,
        text=plots.values(counts),
        texttemplate=count if len(names) <= CLASSES // 2 else "",
        hovertemplate="actual %{y}, predicted %{x}: " + count + " (%{z:.1%})<extra></extra>",
    )


def _scatter(sets: list[Scored], section: Section) -> Figure:
    traces = []
    for scored in sets:
        rows = curves.some_of(np.arange(len(scored.target)), POINTS)
        x, y = scored.predicted[rows, 0], scored.target.values[rows]
        marker = {"color": scored.colour, "size": 4, "opacity": 0.5}
        traces.append(plots.line(scored.name, x, y, scored.colour, "markers") | {"marker": marker})
    if any(len(scored.target) > POINTS for scored in sets):
        section.remarks.append(f"At most {POINTS:,} random points of each colour are drawn.")
    layout = {"xaxis": plots.axis("predicted"), "yaxis": plots.axis("actual")}
    explanation = "A row's residual is its height above the diagonal."
    return Figure("Actual against predicted", explanation, [*traces, _diagonal(traces)], layout)


def _residuals(sets: list[Scored]) -> Figure:
    residuals = [scored.target.values - scored.predicted[:, 0] for scored in sets]
    # A few outliers would squeeze all other rows into one bin.
    low, high = np.quantile(np.concatenate(residuals), [0.005, 0.995])
    edges, traces = np.linspace(low, high, HISTOGRAM_BINS + 1), []
    for scored, own in zip(sets, residuals, strict=True):
        shares = np.histogram(own, edges, weights=scored.weights)[0] / scored.weights.sum()
        traces.append(
            plots.line(
                scored.name, (edges[1:] + edges[:-1]) / 2, shares, scored.colour, shape="hvh"
            )
        )
    layout = {
        "xaxis": plots.axis("actual minus predicted", zeroline=True),
        "yaxis": plots.axis("share of rows", tickformat=".1~%"),
    }
    return Figure(
        "Residuals", "The middle 99% of them. Narrow and around 0 is good.", traces, layout
    )


def _diagonal(traces: list[plots.Spec]) -> plots.Spec:
    drawn = [x for trace in traces for x in trace["x"]]
    return plots.guide(ends := [min(drawn), max(drawn)], ends)
