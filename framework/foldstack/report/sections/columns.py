"""Which columns the models lean on, and which differ between training and test rows."""

from collections import defaultdict

from foldstack.report import plots
from foldstack.report.data import ReportData, known
from foldstack.report.parts import Section, Table, clip, largest_first

BARS = 20
COLUMNS = 200
MODELS = 8


def importance(data: ReportData) -> Section:
    section = Section("Features", "The columns that the models lean on, as their libraries tell.")
    shares = {name: entry["importance"] for name, entry in data.models if entry.get("importance")}
    mean: defaultdict[str, float] = defaultdict(float)
    for own in shares.values():
        for column, share in own.items():
            mean[column] += share / len(shares) if known(share) else 0
    if ranked := largest_first(mean):
        shown = section.first(BARS, ranked, "used columns in the chart")
        explanation = "Each column's share, averaged over the models that give one."
        section.parts.append(plots.bars("Importance", explanation, shown, ".1%"))
        names = section.first(MODELS, list(shares), "models in the table, the best ones")
        rows = [
            [clip(column), share, *(shares[name].get(column) for name in names)]
            for column, share in section.first(COLUMNS, ranked, "used columns in the table")
        ]
        header = ("Column", "Mean", *map(clip, names))
        section.parts.append(Table("Importance by model", "Shares of 1.", header, rows, True))
    return section


def drift(data: ReportData) -> Section:
    section = Section(
        "Drift", "Adversarial validation: a model tries to tell training rows from test rows."
    )
    if not (found := data.results.get("drift")):
        return section
    explanation = "At 0.5 the rows are alike. Near 1 they differ, and the score may not carry over."
    section.parts.append(Table("Training against test", explanation, ["AUC"], [[found["auc"]]]))
    if ranked := largest_first(found.get("columns") or {}):
        explanation = "What that model leans on. With an AUC near 0.5 this is noise."
        shown = section.first(BARS, ranked, "columns")
        section.parts.append(plots.bars("Columns that differ", explanation, shown, ".1%"))
    return section
