"""Times `loans_grid.yaml`, and TPE with pruning on its space, beside scikit-learn's GridSearchCV.

    python benchmarks/grid_search.py FOLDER/WITH/loans.parquet

Every side is a process of its own on two cores, timed from start to exit, with an empty store.
A seed also sets the folds, so each TPE run is compared with the whole grid under its own seed.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from importlib import resources
from pathlib import Path

from ruamel.yaml import YAML

PEER_FLAG = "--as-scikit-learn"
JOBS = 2


def as_scikit_learn(recipe_file: str, data: str) -> None:
    import numpy as np
    import pandas as pd
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.model_selection import GridSearchCV, StratifiedKFold, train_test_split

    recipe = json.loads(Path(recipe_file).read_text())
    table, seed = pd.read_parquet(Path(data, "loans.parquet")).drop_duplicates(), recipe["seed"]
    y = (table.pop(recipe["target"]) == recipe["positive"]).to_numpy(int)
    table["tasa_de_interes"] = table["tasa_de_interes"].str.strip(" %").astype(float)
    X = pd.get_dummies(table.drop(columns="estado_de_verificacion"), drop_first=True)
    X = X.to_numpy(np.float32)
    kept, sealed = train_test_split(
        np.arange(len(y)), test_size=recipe["holdout"], random_state=seed, stratify=y
    )
    folds = StratifiedKFold(recipe["cv"]["folds"], shuffle=True, random_state=seed)
    space = recipe["models"]["forest"]["search"]["space"]
    forest = RandomForestClassifier(random_state=seed)
    search = GridSearchCV(forest, space, scoring="roc_auc", cv=folds, n_jobs=JOBS)
    search.fit(X[kept], y[kept])
    fold_of_row = np.full(len(y), -1)
    for number, (_, valid) in enumerate(folds.split(kept, y[kept])):
        fold_of_row[kept[valid]] = number
    holdout = search.score(X[sealed], y[sealed])
    print(json.dumps([search.best_score_, holdout, fold_of_row.tolist()]))


def timed(*arguments: object) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - start, done.stdout


def run(recipe: dict, data: str, folder: Path, seed: int, **search: object) -> dict:
    """The command line on this variant of the recipe. It uses the store in `folder`."""
    forest = recipe["models"]["forest"]
    models = {"forest": forest | {"search": forest["search"] | search}}
    folder.mkdir(exist_ok=True)
    (folder / "recipe.yaml").write_text(json.dumps(recipe | {"seed": seed, "models": models}))
    places = ["--data", data, "--cache", folder / "store", "--out", folder / "out"]
    seconds, _ = timed("-m", "foldstack", "run", folder / "recipe.yaml", *places, "--jobs", JOBS)
    results = json.loads((folder / "out/results.json").read_text())
    trials = results["models"]["forest"]["trials"]
    return results | {"wall": seconds, "best": trials[0]["score"], "points": len(trials)}


def compare(recipe: dict, options: argparse.Namespace, scratch: Path) -> None:
    import pandas as pd

    ours = run(recipe, options.data, scratch / "grid", recipe["seed"])
    seconds, output = timed(__file__, PEER_FLAG, scratch / "grid/recipe.yaml", options.data)
    best, holdout, fold_of_row = json.loads(output)
    if pd.read_parquet(scratch / "grid/out/oof.parquet")["fold"].fillna(-1).tolist() != fold_of_row:
        sys.exit("The two sides did not use the same rows and folds.")
    print("| Tool | Seconds | Best validation AUC | Holdout AUC |\n|---|---|---|---|")
    print(f"| GridSearchCV | {seconds:.1f} | {best:.5f} | {holdout:.5f} |")
    print(f"| foldstack | {ours['wall']:.1f} | {ours['best']:.5f} | {ours['holdout']:.5f} |")
    print(f"\n{ours['points']} points, {seconds / ours['wall']:.2f} times as fast.\n")

    print("| TPE seed | Seconds | Fits | Gap to the grid's best |\n|---|---|---|---|")
    gaps, times = [], []
    for seed in range(recipe["seed"], recipe["seed"] + options.seeds):
        folder = scratch / str(seed)
        tpe = run(recipe, options.data, folder, seed, sampler="tpe", prune=True)
        grid = ours if seed == recipe["seed"] else run(recipe, options.data, folder, seed)
        gaps.append(grid["best"] - tpe["best"])
        times.append(tpe["wall"])
        print(f"| {seed} | {times[-1]:.1f} | {tpe['fits']['computed']} | {gaps[-1]:.5f} |")
    gap, wall = statistics.median(gaps), statistics.median(times)
    print(f"\nMedian gap {gap:.5f} in {wall:.1f} s, {wall / seconds:.2f} of GridSearchCV's time.")


def main() -> None:
    shipped = resources.files("foldstack_recipes") / "loans_grid.yaml"
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", help="the folder with loans.parquet")
    parser.add_argument("--seeds", type=int, default=5, help="how many TPE runs")
    parser.add_argument("--recipe", type=Path, default=shipped, help="a copy with another space")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        compare(YAML(typ="safe").load(options.recipe.read_text("utf-8")), options, Path(scratch))


if __name__ == "__main__":
    if sys.argv[1:2] == [PEER_FLAG]:
        as_scikit_learn(*sys.argv[2:])
    else:
        main()
