"""The commands and their options."""

import os
from argparse import ArgumentParser
from importlib.metadata import version
from pathlib import Path

MODULES = {
    "run_commands": ("demo", "init", "run", "check", "predict"),
    "ledger_commands": ("runs", "compare", "blend", "export", "import", "store"),
    "kit_commands": ("plugins", "schema", "new-plugin", "completion"),
}
RUN = "a run's folder, its id, or a part of the id"


def parser() -> ArgumentParser:
    top = ArgumentParser(
        prog="foldstack",
        description="From a YAML recipe to a stacked submission, with a score you can trust.",
    )
    top.add_argument("--version", action="version", version=version("foldstack"))
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, *shared: str) -> ArgumentParser:
        own = commands.add_parser(name, help=summary, description=summary)
        own.set_defaults(module=next(m for m, names in MODULES.items() if name in names))
        for option in shared:
            _add_shared(own, option)
        return own

    demo = command("demo", "write a small competition and its recipe, and run it", "jobs")
    demo.add_argument("folder", nargs="?", type=Path, default=Path("demo"), metavar="DIR")

    init = command("init", "read a competition folder, and write a recipe for it")
    init.add_argument("folder", type=Path, metavar="DIR")
    init.add_argument(
        "--metric", help="the competition's metric, as in auc or '{use: map_at_k, k: 5}'"
    )
    init.add_argument("--out", type=Path, default=Path("recipe.yaml"), metavar="RECIPE")
    for name in ("train", "test", "sample"):
        init.add_argument(f"--{name}", metavar="FILE", help=f"the {name} file, if in doubt")
    for name in ("target", "id"):
        init.add_argument(f"--{name}", metavar="COLUMN", help=f"the {name} column, if in doubt")
    init.add_argument("--positive", metavar="CLASS", help="of two classes, the one to predict")
    init.add_argument("--task", choices=["regression", "binary", "multiclass"])
    init.add_argument(
        "--read", help="how to read the files, as in '{date_format: \"%%d/%%m/%%Y\"}'"
    )
    init.add_argument("--force", action="store_true", help="replace a recipe that differs")

    run = command("run", "run a recipe", "recipe", "data", "out", "cache", "jobs")
    run.add_argument("--time", type=float, metavar="SECONDS", help="a budget for the whole command")
    run.add_argument("--cluster", metavar="ADDRESS", help="a Dask scheduler to run the fits on")
    run.add_argument("--dry-run", action="store_true", help="say what would be computed, and why")

    command("check", "make every check that needs no training", "recipe", "data")

    predict = command("predict", "predict new rows with a finished run", "data", "jobs")
    predict.add_argument("run", type=Path, metavar="RUN_DIR")
    predict.add_argument("--test", type=Path, required=True, metavar="FILE")
    predict.add_argument("--out", type=Path, required=True, metavar="FILE")

    runs = command("runs", "list the ledger's runs", "cache", "json")
    runs.add_argument(
        "--leaderboard", nargs=2, metavar=("RUN", "SCORE"), help="note the score that a run got"
    )
    runs.add_argument("--forget", nargs="+", default=[], metavar="RUN", help="strike runs out")

    compare = command("compare", "compare two runs' recipes and scores", "cache", "json", "plugins")
    compare.add_argument("runs", nargs=2, metavar="RUN", help=RUN)

    blend = command(
        "blend", "stack stored predictions, with no refit", "out", "cache", "json", "plugins"
    )
    blend.add_argument("runs", nargs="+", metavar="RUN[:MODEL]", help=RUN)
    blend.add_argument(
        "--meta", help="a name, or a recipe's entry such as '{use: ridge, alpha: 3}'"
    )
    blend.add_argument("--postprocess", help="as in a recipe; by default the first run's")

    export = command("export", "write a run's folds and predictions as CSV for others", "cache")
    export.add_argument("run", metavar="RUN", help=RUN)
    export.add_argument("--out", type=Path, required=True, metavar="DIR")

    bring = command(
        "import", "enter someone's predictions in the ledger", "out", "cache", "json", "plugins"
    )
    bring.add_argument("--like", required=True, metavar="RUN", help="a run on the same folds")
    bring.add_argument("--oof", type=Path, required=True, metavar="FILE", help="id, fold, models")
    bring.add_argument("--test", type=Path, metavar="FILE", help="id and the same models")

    store = command("store", "show the store's size, or prune it", "cache", "json")
    store.add_argument("--prune", action="store_true", help="delete what no run has a use for")
    store.add_argument(
        "--keep", type=int, metavar="N", help="prune all but the latest N runs' fits"
    )

    command("plugins", "list the components that recipes can use", "some_recipe", "json")
    command("schema", "print the JSON Schema of a recipe, for editors", "some_recipe")
    command("new-plugin", "start a plugin package").add_argument("folder", type=Path, metavar="DIR")
    completion = command("completion", "print the code that gives a shell tab completion")
    completion.add_argument("shell", choices=["bash", "zsh", "fish", "powershell"])
    if "_ARGCOMPLETE" in os.environ:
        from argcomplete import autocomplete

        autocomplete(top)
    return top


def _add_shared(command: ArgumentParser, option: str) -> None:
    add = command.add_argument
    match option:
        case "recipe":
            add("recipe", type=Path, metavar="RECIPE", help="a file, or a shipped recipe's name")
        case "some_recipe":
            add("recipe", nargs="?", type=Path, metavar="RECIPE", help="take in its plugin files")
        case "data":
            add("--data", type=Path, metavar="DIR", help="where the data files lie")
        case "out":
            add("--out", type=Path, metavar="DIR", help="by default a new folder under runs/")
        case "cache":
            add("--cache", type=Path, default=Path(".foldstack"), metavar="DIR", help="the store")
        case "jobs":
            add("--jobs", type=int, metavar="N", help="how many cores to use; by default all")
        case "plugins":
            add("--plugins", nargs="+", default=[], type=Path, metavar="FILE", help="files to load")
        case "json":
            add("--json", action="store_true", help="print JSON")
