"""The commands that start, check and run a recipe. Each imports only what it needs."""

import sys
import tempfile
from argparse import Namespace
from pathlib import Path

from foldstack.cli.deadline import hard_stop
from foldstack.outputs.summary import summary
from foldstack.running.progress import for_stderr


def run_command(given: Namespace) -> None:
    progress = for_stderr()
    with hard_stop(None if given.dry_run else given.time, given.began, progress):
        from foldstack.recipe.source import RecipeSource
        from foldstack.running.options import Options
        from foldstack.running.run import rehearse_recipe, run_recipe

        if given.dry_run:
            options = Options(given.data, cache=given.cache, jobs=1, progress=progress)
            print("\n".join(rehearse_recipe(RecipeSource.find(given.recipe), options)))
            return
        places = (given.data, given.out, given.cache)
        options = Options(
            *places, given.jobs, given.time, given.cluster, progress=progress, began=given.began
        )
        finished = run_recipe(RecipeSource.find(given.recipe), options)
        print(summary(finished.results, finished.folder))


def check_command(given: Namespace) -> None:
    from foldstack.recipe.source import RecipeSource
    from foldstack.running.options import Options
    from foldstack.running.run import check_recipe

    source = RecipeSource.find(given.recipe)
    with tempfile.TemporaryDirectory(prefix="foldstack-", ignore_cleanup_errors=True) as scratch:
        setup = check_recipe(
            source, Options(given.data, cache=Path(scratch), jobs=1, progress=for_stderr())
        )
    test = setup.problem.form.rows if setup.problem.form else 0
    print(
        f"{source.name} is ready to run: {len(setup.problem.target):,} training rows, "
        f"{test:,} test rows, {len(setup.plan.folds)} folds, models: {', '.join(setup.candidates)}."
    )


def predict_command(given: Namespace) -> None:
    from foldstack.errors import InputError
    from foldstack.files import replacing
    from foldstack.outputs.folder import check_writable
    from foldstack.outputs.submission import write_submission
    from foldstack.running.keeping import KeptModels
    from foldstack.running.options import Options
    from foldstack.running.predicting import predict_rows

    check_writable(given.out.parent, "--out")
    inputs = {given.test.resolve(), *KeptModels.open(given.run).inputs()}
    if given.out.is_dir() or given.out.resolve() in inputs:
        raise InputError(
            f"--out must be a file other than the test file and the run's data, not {given.out}."
        )
    options = Options(given.data, jobs=given.jobs, progress=for_stderr())
    submission, _ = predict_rows(given.run, given.test, options)
    with replacing(given.out) as draft:
        write_submission(submission, draft)
    print(f"Wrote {given.out}: {submission.num_rows:,} rows.")


def demo_command(given: Namespace) -> None:
    from foldstack.recipe.source import RecipeSource
    from foldstack.running.options import DEFAULT_STORE, Options
    from foldstack.running.run import run_recipe
    from foldstack.starting.demo import write_demo

    recipe = write_demo(given.folder)
    print(f"Wrote a generated competition and {recipe}.", file=sys.stderr)
    out, cache = given.folder / "run", given.folder / DEFAULT_STORE
    options = Options(None, out, cache, given.jobs, progress=for_stderr(), began=given.began)
    finished = run_recipe(RecipeSource.read(recipe), options)
    print(summary(finished.results, finished.folder))


def init_command(given: Namespace) -> None:
    from foldstack.recipe.source import RecipeSource
    from foldstack.starting.init import write_recipe
    from foldstack.starting.survey import Hints

    read = given.read and RecipeSource.parse(given.read, "--read").values
    metric = (
        given.metric and RecipeSource.parse(f"metric: {given.metric}", "--metric").values["metric"]
    )
    files = (given.train, given.test, given.sample)
    hints = Hints(metric, *files, given.target, given.id, given.task, read, given.positive)
    for note in write_recipe(given.folder, hints, given.out, given.force):
        print(note, file=sys.stderr)
    print(f"Wrote {given.out}. Next: foldstack run {given.out} --time 60")
