"""The history and the ranked trials of each search."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from foldstack.report import curves, plots
from foldstack.report.data import Entry, ReportData, known
from foldstack.report.parts import Figure, Section, Table, clip, settings

SEARCHES = 12
POINTS = 500
TRIALS_IN_A_TABLE = 100
TRIALS_IN_ALL = 500


def search(data: ReportData) -> Section:
    section = Section(
        "Search", "The best of many trials is partly lucky, so its score flatters it."
    )
    entries = [("meta-learner", data.results.get("meta") or {}), *data.models]
    searched = [(clip(name), entry["trials"]) for name, entry in entries if entry.get("trials")]
    shown = section.first(SEARCHES, searched, "searches, those of the best models")
    for name, trials in shown:
        if scored := [trial for trial in trials if known(trial["score"])]:
            section.parts.append(_history(name, scored, data.results))
    for name, trials in shown:
        limit = min(TRIALS_IN_A_TABLE, TRIALS_IN_ALL // len(shown))
        section.parts.append(_ranking(name, trials, limit, folded=len(shown) > 1))
    return section


def _history(name: str, trials: Sequence[Entry], results: Entry) -> Figure:
    numbers, scores = np.array(sorted((trial["trial"], trial["score"]) for trial in trials)).T
    best = (np.maximum if results["greater_is_better"] else np.minimum).accumulate(scores)
    # The best trial is drawn even if the sample misses it.
    landmarks = [0, int(np.argmax(scores == best[-1])), len(scores) - 1]
    drawn = np.union1d(curves.some_of(np.arange(len(scores)), POINTS), landmarks)
    traces = [
        plots.line("trial", numbers[drawn], scores[drawn], plots.COLOURS[0], "markers"),
        plots.line("best so far", numbers[drawn], best[drawn], plots.COLOURS[1], shape="hv"),
    ]
    explanation = "Finished trials in order. A line that still improves asks for more of them."
    if len(drawn) < len(scores):
        explanation += f" Showing {len(drawn):,} of {len(scores):,}."
    layout = {
        "xaxis": plots.counting_axis("trial", int(numbers[-1])),
        "yaxis": plots.axis(results["metric"]),
    }
    return Figure(f"History: {name}", explanation, traces, layout)


def _ranking(name: str, trials: Sequence[Entry], limit: int, folded: bool) -> Table:
    states = Counter(trial["state"] for trial in trials)
    explanation = ", ".join(f"{count:,} {state}" for state, count in states.items()) + "."
    if len(trials) > limit:
        explanation += f" Showing the best {limit} of {len(trials):,}; results.json has them all."
    rows = [
        [rank, trial["trial"], trial["score"], trial["state"], _details(trial)]
        for rank, trial in enumerate(trials[:limit], start=1)
    ]
    header = ("Rank", "Trial", "Score", "State", "Parameters")
    return Table(f"Trials: {name}", explanation, header, rows, folded)


def _details(trial: Entry) -> str:
    return "\n".join(filter(None, [settings(trial["params"]), trial.get("error")]))
