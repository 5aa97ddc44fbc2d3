"""The commands that work on stored runs."""

import math
from argparse import Namespace

from foldstack.errors import InputError
from foldstack.ledger.comparing import compare_runs
from foldstack.ledger.exporting import cautions, export_run
from foldstack.ledger.housekeeping import prune, sizes
from foldstack.ledger.records import LISTED, Ledger
from foldstack.ledger.stored import StoredPredictions
from foldstack.outputs.folder import check_writable
from foldstack.outputs.results import as_json
from foldstack.outputs.summary import shown, summary, table
from foldstack.recipe.source import RecipeSource
from foldstack.registry import Registry
from foldstack.running.mixing import blend_runs, import_run
from foldstack.running.options import Options
from foldstack.running.progress import Lines
from foldstack.running.run import Finished


def runs_command(given: Namespace) -> None:
    ledger = Ledger(given.cache)
    if given.leaderboard:
        run, score = given.leaderboard
        ledger.set_leaderboard(run, _number(score))
    for run in given.forget:
        ledger.forget(run)
    runs = [{key: record[key] for key in LISTED} for record in ledger.records()]
    if given.json:
        print(as_json(runs), end="")
    elif runs:
        header = [key for key in LISTED if key != "finished"]
        rows = [[round(run[k], 1) if k == "seconds" else run[k] for k in header] for run in runs]
        print(table(header, rows))
    else:
        print(f"The ledger in {given.cache} has no runs.")


def compare_command(given: Namespace) -> None:
    first, second = map(Ledger(given.cache).open, given.runs)
    found = compare_runs(first, second, _registry(given))
    if given.json:
        print(as_json(found), end="")
        return
    changes = [
        [each["key"], shown(each["first"]), shown(each["second"])] for each in found["changes"]
    ]
    scores = ["score", *(f"{run['metric']} {shown(run['score'])}" for run in found["runs"])]
    print(table(["", first.label, second.label], [*changes, scores]))
    if found["unpaired"]:
        print(f"\nThe scores cannot be paired. {found['unpaired']}")
        return
    low, high = map(shown, found["interval"])
    verdict = f"The {found['better']} is better." if found["better"] else "That may be chance."
    difference = shown(found["difference"])
    print(f"\nSecond less first: {difference} (95% interval {low} to {high}). {verdict}")


def blend_command(given: Namespace) -> None:
    settings = {
        key: RecipeSource.parse(f"{key}: {text}", f"--{key}").values[key]
        for key, text in (("meta", given.meta), ("postprocess", given.postprocess))
        if text is not None
    }
    _show(blend_runs(given.runs, settings, _registry(given), _options(given)), given)


def import_command(given: Namespace) -> None:
    _show(import_run(given.like, given.oof, given.test, _registry(given), _options(given)), given)


def export_command(given: Namespace) -> None:
    check_writable(given.out, "--out")
    stored = StoredPredictions(Ledger(given.cache).open(given.run))
    for caution in cautions(stored):
        Lines().note(caution)
    for path in export_run(stored, given.out):
        print(f"Wrote {path}")


def store_command(given: Namespace) -> None:
    if given.keep is not None and given.keep < 0:
        raise InputError("--keep must be 0 or more.")
    freed = (
        {"freed": prune(given.cache, given.keep)} if given.prune or given.keep is not None else {}
    )
    parts = sizes(given.cache)
    found = {**parts, "total": sum(parts.values()), **freed}
    rows = [[part, f"{size / 2**20:,.1f}"] for part, size in found.items()]
    print(as_json(found).rstrip() if given.json else table([str(given.cache), "MiB"], rows))


def _registry(given: Namespace) -> Registry:
    registry = Registry()
    for file in given.plugins:
        registry.load_file(file)
    return registry


def _options(given: Namespace) -> Options:
    return Options(out=given.out, cache=given.cache, progress=Lines(), began=given.began)


def _show(finished: Finished, given: Namespace) -> None:
    results = finished.results
    print(as_json(results).rstrip() if given.json else summary(results, finished.folder))


def _number(text: str) -> float:
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise InputError(f'A leaderboard score is a number such as 0.812, not "{text}".')
