"""Writes a stack's files, puts them into the run's folder, and enters the run in the ledger."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from foldstack.ledger.records import Ledger, new_run_id
from foldstack.outputs import names
from foldstack.outputs.folder import publish
from foldstack.outputs.predictions import TestPredictions, write_test_files, write_training_files
from foldstack.outputs.results import as_json, gather_results, plain
from foldstack.scoring.problem import Problem
from foldstack.stacking.combination import Batch
from foldstack.stacking.fitting import Stacking
from foldstack.store.entries import Store
from foldstack.store.keys import key_of
from foldstack.store.shelf import Shelf

RUNS_FOLDER = Path("runs")


@dataclass(frozen=True)
class Outcome:
    problem: Problem
    stacking: Stacking
    models: Mapping[str, Mapping[str, Any]]
    """What is known of each base model besides its predictions."""
    holdout: Batch | None
    test: TestPredictions | None


@dataclass
class Filing:
    """One run's place in the ledger and on disk. Under a time budget it is filed many times."""

    title: str
    store: Store
    began: float
    given_folder: Path | None
    run: str = field(default_factory=new_run_id)

    @property
    def folder(self) -> Path:
        return self.given_folder or RUNS_FOLDER / self.run

    def file(
        self,
        outcome: Outcome,
        facts: Mapping[str, Any],
        tuned_recipe: str | None = None,
        causes: Mapping[str, Mapping[str, str]] | None = None,
    ) -> dict[str, Any]:
        """Returns the results, which take in `facts`."""
        from foldstack.report import ReportData, render_report

        started, shelf = time.monotonic(), Shelf(self.store.root)
        problem, stacking, test = outcome.problem, outcome.stacking, outcome.test
        holdout = stacking.stack.predict(outcome.holdout) if outcome.holdout else None
        files = write_training_files(problem, stacking.out_of_fold, holdout, shelf)
        if test:
            files |= self._test_files(outcome, test, shelf)
        if tuned_recipe:
            files[names.TUNED_RECIPE] = shelf.add_text(".yaml", tuned_recipe)
        results = gather_results(
            problem, outcome.models, stacking, holdout, test.form if test else None
        )
        results |= {"run": self.run, "name": self.title, **facts}
        results["rows"]["test"] = test.form.rows if test else 0
        results["stages"] = {**facts.get("stages", {}), "writing": time.monotonic() - started}
        results = plain(results | {"seconds": time.monotonic() - self.began})
        report = ReportData(
            self.title, results, problem.target, stacking.out_of_fold, problem.holdout, holdout
        )
        files[names.REPORT] = shelf.add_text(".html", render_report(report))
        files[names.RESULTS] = shelf.add_text(".json", as_json(results))
        publish(self.folder, files, shelf)
        record = {
            **{
                key: results[key]
                for key in ("run", "name", "metric", "score", "holdout", "seconds")
            },
            "leaderboard": None,
            "finished": datetime.now(UTC).isoformat(),
            "folder": str(self.folder.resolve()),
            "files": files,
            "causes": causes or {},
            "entries": sorted(self.store.used),
        }
        Ledger(self.store.root).write(record)
        return dict(results)

    def _test_files(self, outcome: Outcome, test: TestPredictions, shelf: Shelf) -> dict[str, str]:
        problem, stacking = outcome.problem, outcome.stacking
        key = key_of("test files", stacking.key, test.key, test.form, test.order)
        if self.store.has(key) and not all(map(shelf.is_intact, self.store.load(key).values())):
            self.store.discard(key)
        return self.store.cached(
            key, lambda: write_test_files(problem, test, stacking.stack, shelf)
        )
