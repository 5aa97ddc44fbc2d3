"""Plotly figures as plain JSON: importing plotly would take longer than the whole report."""

import html
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from foldstack.api import Array
from foldstack.report.parts import Figure, clip

LABEL_LENGTH = 33
# Okabe and Ito's palette, which colour-blind readers can tell apart, with purple for its yellow.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7b5cb8")
INK, GREY = "#1c2530", "#9aa5b1"
Spec = dict[str, Any]


def label(text: str) -> str:
    """Plotly reads tags and entities in labels, but does not know `&quot;`."""
    return html.escape(clip(text, LABEL_LENGTH), quote=False)


def values(numbers: ArrayLike) -> Any:
    """Nested lists for JSON, which has no NaN. Plotly leaves a gap for null."""
    floats = np.asarray(numbers, dtype=float)
    short = [float(f"{value:.7g}") if np.isfinite(value) else None for value in floats.flat]
    return np.array(short, dtype=object).reshape(floats.shape).tolist()


def axis(title: str, **more: Any) -> Spec:
    return {"title": {"text": label(title)}, **more}


def named_axis(names: Sequence[str], title: str = "", **more: Any) -> Spec:
    """Names label positions, so that none is read as a number or a date, or merged with another."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": [label(name) for name in names]}
    return axis(title, type="linear", showgrid=False, **ticks, **more)


def counting_axis(title: str, count: int) -> Spec:
    return axis(title, dtick=max(1, count // 10), showgrid=False)


def line(
    name: str, x: ArrayLike, y: ArrayLike, colour: str, mode: str = "lines", **style: Any
) -> Spec:
    return {
        "type": "scatter",
        "mode": mode,
        "name": label(name),
        "showlegend": True,
        "x": values(x),
        "y": values(y),
        "line": {"color": colour, **style},
        "marker": {"color": colour},
    }


def guide(x: ArrayLike, y: ArrayLike) -> Spec:
    """A line to compare with, such as that of perfect predictions."""
    return line("", x, y, GREY, dash="dash", width=1) | {"showlegend": False, "hoverinfo": "skip"}


def bars(title: str, explanation: str, amounts: Sequence[tuple[str, float]], style: str) -> Figure:
    """`style` is a d3 number format."""
    names, lengths = zip(*amounts, strict=True)
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": values(lengths),
        "marker": {"color": COLOURS[0]},
        "texttemplate": f"%{{x:{style}}}",
        "textangle": 0,
        "cliponaxis": False,
        "hovertemplate": f"%{{y}}: %{{x:{style}}}<extra></extra>",
    }
    layout = {
        "xaxis": {"visible": False},
        "yaxis": named_axis(names, autorange="reversed"),
        "height": 40 + 26 * len(names),
    }
    return Figure(title, explanation, [trace], layout)


def heatmap(
    title: str,
    explanation: str,
    names: Sequence[str],
    shades: Array,
    axes: tuple[str, str] = ("", ""),
    **more: Any,
) -> Figure:
    """A square of cells, with the same names along both sides."""
    trace = {
        "type": "heatmap",
        "z": values(shades),
        "colorscale": [[0, "#f3f8fc"], [1, COLOURS[0]]],
        "colorbar": {"thickness": 10, "outlinewidth": 0},
        "xgap": 1,
        "ygap": 1,
        "hoverongaps": False,
        **more,
    }
    layout = {
        "xaxis": named_axis(names, axes[0]),
        "yaxis": named_axis(names, axes[1], autorange="reversed"),
        "height": 320 + 12 * len(names),
    }
    return Figure(title, explanation, [trace], layout)
