"""Where the time went."""

from foldstack.report import plots
from foldstack.report.data import ReportData, known
from foldstack.report.parts import Section, largest_first

BARS = 20


def timing(data: ReportData) -> Section:
    section = Section("Time", "Where the seconds went.")
    if stages := list(data.results["stages"].items()):
        explanation = "Seconds on the clock, in this run."
        section.parts.append(plots.bars("Stages", explanation, stages, ",.2f"))
    fits = {name: sum(filter(known, entry.get("fit_seconds") or ())) for name, entry in data.models}
    if ranked := largest_first(fits):
        explanation = "Seconds added up over folds, including fits reused from earlier runs."
        shown = section.first(BARS, ranked, "models, the slowest ones")
        section.parts.append(plots.bars("Fits", explanation, shown, ",.2f"))
    return section
