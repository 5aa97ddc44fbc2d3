"""What each model of `init`'s recipe adds: ablation.py SCORE.py FOLDER...

Each recipe runs once, with no budget. Its models are then blended again without one of them.
"""

import json
import runpy
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean, mean

import foldstack


def ablate(folder: Path, score, scratch: Path) -> dict[str, tuple[float, float]]:
    """For each model: the test error without it over that with it, and its fits' seconds."""
    metric = json.loads((folder / "task.json").read_text())["metric"]
    recipe = foldstack.init(folder, scratch / "recipe.yaml", metric=metric)
    whole = foldstack.run(recipe, out=scratch / "whole", cache=scratch / "store", quiet=True)
    models, found = whole.results["models"], {}
    error = score(folder, whole.folder / "submission.csv")["error"]
    for name, facts in models.items():
        others = [f"{whole.folder}:{other}" for other in models if other != name]
        part = foldstack.blend(others, out=scratch / f"no_{name}", cache=scratch / "store")
        without = score(folder, part.folder / "submission.csv")["error"]
        found[name] = without / error, sum(facts["fit_seconds"])
    return found


def main(scorer: str, *folders: str) -> None:
    score, by_model = runpy.run_path(scorer)["score"], defaultdict(list)
    for folder in folders:
        with tempfile.TemporaryDirectory() as scratch:
            for name, figures in ablate(Path(folder), score, Path(scratch)).items():
                by_model[name].append(figures)
                print(folder, name, *figures, file=sys.stderr, flush=True)
    print("| Model | Tables | Error without it, on average | At worst | Seconds of fitting |")
    for name, figures in by_model.items():
        ratios, seconds = zip(*figures, strict=True)
        changes = f"{geometric_mean(ratios) - 1:+.2%} | {max(ratios) - 1:+.1%}"
        print(f"| `{name}` | {len(ratios)} | {changes} | {mean(seconds):.1f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
