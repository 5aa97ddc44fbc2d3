"""The commands for those who write plugins and recipes."""

import json
import shlex
from argparse import Namespace

from foldstack.outputs.summary import table
from foldstack.recipe.source import RecipeSource
from foldstack.recipe.validation import plugin_files
from foldstack.registry import Registry
from foldstack.running.progress import Lines


def plugins_command(given: Namespace) -> None:
    from foldstack.kit.catalog import catalog

    found = catalog(_registry(given))
    header = ["kind", "name", "summary"]
    rows = [[each[key] for key in header] for each in found]
    print(json.dumps(found, indent=2) if given.json else table(header, rows))


def schema_command(given: Namespace) -> None:
    from foldstack.kit.schema import recipe_schema

    print(json.dumps(recipe_schema(_registry(given)), indent=2))


def new_plugin_command(given: Namespace) -> None:
    from foldstack.kit.scaffold import new_plugin

    new_plugin(given.folder)
    # A bare name would send pip to the package index.
    folder = given.folder.absolute()
    install, test = shlex.quote(f"{folder}[test]"), shlex.quote(str(folder))
    print(f"Wrote {given.folder}. Next:\n  pip install -e {install}\n  pytest {test}")


def completion_command(given: Namespace) -> None:
    from argcomplete.shell_integration import shellcode

    print(shellcode(["foldstack"], shell=given.shell))


def _registry(given: Namespace) -> Registry:
    registry = Registry()
    if given.recipe:
        source = RecipeSource.find(given.recipe)
        for file in plugin_files(source):
            Lines().loading(source.folder / file)
            registry.load_file(source.folder / file)
    return registry
