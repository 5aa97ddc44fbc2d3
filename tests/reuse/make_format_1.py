"""Makes the stored run in format_1/, which every later version must open.

Once format 1 is released, do not run this again: a new format gets a folder of its own.

    PYTHONPATH=tests python tests/reuse/make_format_1.py
"""

import contextlib
import json
import shutil
from pathlib import Path

from foldstack.store import pickling
from foldstack_plugins.models import forests
from reuse.projects import TARGET_MEAN, go, start
from support import recipe

FOLDER = Path(__file__).resolve().with_name("format_1")
TREES = {"use": "lightgbm", "params": {"n_estimators": 3, "num_leaves": 3, "min_data_in_leaf": 5}}
FOREST = {"use": "extra_trees", "params": {"n_estimators": 2, "max_depth": 3}}
COMMON = {"cv": {"use": "kfold", "folds": 2}, "holdout": 0.2, "postprocess": ["clip"]}


@contextlib.contextmanager
def editing(path):
    content = json.loads(path.read_bytes())
    yield content
    path.write_text(json.dumps(content), encoding="utf-8")


def make():
    # So that a small run holds what is otherwise stored only for large tables.
    forests.NODES_WORTH_PACKING, pickling.SMALLEST_SHARED_ARRAY = 2, 48
    start(
        **COMMON,
        features=[TARGET_MEAN],
        models={"ridge": "ridge", "trees": TREES, "forest": FOREST},
    )
    go(out="run", cache="store")
    go(recipe(**COMMON, models={"knn": "knn"}), "other", "store")
    # The other run stays in the ledger only.
    for folder in ("other", "store/entries"):
        shutil.rmtree(folder)
    for path in [*Path().rglob("*.html"), *map(Path, ["train.csv", "sample.csv", "recipe.yaml"])]:
        path.unlink()
    for path in Path("store/runs").iterdir():
        with editing(path) as record:
            del record["files"]["report.html"]
    with editing(Path("run/kept_models/manifest.json")) as manifest:
        del manifest["data_folders"][1:]  # The absolute path.
    Path(".gitattributes").write_text("* -text\n")  # Files are checked against their hashes.


if __name__ == "__main__":
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    with contextlib.chdir(FOLDER):
        make()
    contents = [path.read_bytes() for path in FOLDER.rglob("*") if path.is_file()]
    for local in (FOLDER.parents[2], Path.home(), Path(shutil.__file__).parent, "site-packages"):
        assert not any(str(local).encode() in each for each in contents), f"{local} is in a file"
    print(f"Wrote {sum(map(len, contents)):,} bytes.")
