"""Takes a base model from its recipe entry to its out-of-fold and test predictions."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass, replace
from typing import Any

from foldstack.errors import InputError
from foldstack.fitting.candidates import Candidate, CrossValidator
from foldstack.fitting.dispatch import Dispatcher
from foldstack.fitting.fit import TRAIN, Member, Order
from foldstack.running.progress import Progress
from foldstack.running.setup import Setup
from foldstack.scoring.judge import Judge
from foldstack.search.models import ModelObjective
from foldstack.search.points import space_of
from foldstack.search.trials import DEFAULT_TRIALS, distinct_finished, ranked_table, run_search
from foldstack.stacking.contenders import Contender
from foldstack.stacking.fitting import numbered
from foldstack.stacking.nesting import needs_nesting, nested
from foldstack.tables.chunks import Chunk
from foldstack.workers.pool import turn
from foldstack.workers.waiting import all_of

TRAINING_ROWS_SCORED = 10_000
MOST_IMPORTANT = 100


@dataclass(frozen=True)
class Developed:
    candidate: Candidate
    contender: Contender
    voters: list[Member]
    facts: dict[str, Any]
    warnings: list[str]


class Developer:
    def __init__(
        self, setup: Setup, dispatcher: Dispatcher, progress: Progress, scored_rows: int
    ) -> None:
        self.setup, self.dispatcher, self.progress = setup, dispatcher, progress
        self.validator, self.scored_rows = CrossValidator(setup.features, dispatcher), scored_rows
        test = setup.dataset.test
        self.chunks: list[Chunk] = (
            [c for own in test.rows.scenarios.values() for c in own] if test else []
        )
        self.chunks += [setup.features.holdout_chunk] if len(setup.plan.holdout) else []

    async def every_model(self) -> list[Developed]:
        started: dict[str, asyncio.Future[list[Developed]]] = {}
        for name, candidate in self.setup.candidates.items():
            base = started.get(candidate.entry.boost_from or "")
            started[name] = asyncio.ensure_future(self._model(candidate, base))
        return [each for own in await all_of(started.values()) for each in own]

    async def _model(
        self, origin: Candidate, base: Awaitable[list[Developed]] | None
    ) -> list[Developed]:
        origin = replace(origin, base=(await base)[0].candidate) if base else origin
        search, problem = origin.entry.search, self.setup.problem
        trials = (search.trials or DEFAULT_TRIALS) if search else 1
        self.progress.expect(origin.name, len(self.setup.plan.folds) * origin.entry.seeds * trials)
        try:
            if not search:
                return [await self.develop(origin)]
            turn.set(-1)  # Each batch waits for the last, while other models can fill the gaps.
            objective = ModelObjective(self.setup.recipe, origin, self.validator)
            space, store = space_of(search, origin.entry.learner), self.dispatcher.store
            every = await run_search(search, space, objective, problem.judge, problem.seed, store)
            finished = distinct_finished(every)
            predictions = [trial.predictions for trial in finished]
            best = Contender.best_of(predictions, search.keep, problem.level_two, problem.judge)
            settings = [finished[each.choice].setting or origin for each in best]
            developed = await all_of(
                self.develop(replace(setting, name=numbered(origin.name, rank)), best[rank])
                for rank, setting in enumerate(settings)
            )
            developed[0].facts["trials"] = ranked_table(every, problem.judge)
            failures = (
                f'Trial {t.number} of "{origin.name}" failed: {t.error}' for t in every if t.error
            )
            developed[0].warnings.extend(failures)
            return developed
        except InputError as error:
            if error.each()[0].place[:1] in ((), ("params",)):
                raise error.under("models", origin.name) from None
            raise
        finally:
            self.progress.finished(origin.name)

    async def develop(
        self, candidate: Candidate, contender: Contender | None = None, in_full: bool = False
    ) -> Developed:
        """`in_full` leaves no test row to be predicted later."""
        plan, recipe, entry = self.setup.plan, self.setup.recipe, candidate.entry
        members = await self.validator.members(candidate, plan.folds)
        voters = await self.validator.voters(candidate, members)
        firsts = members[:: entry.seeds][: len(plan.repeats[0])]
        training = [Order(member, TRAIN, self.scored_rows) for member in firsts]
        keep = recipe.keep_models or any(
            m.boost_from == candidate.name for m in recipe.models.values()
        )
        # Steps within folds are better applied later, to each chunk once for all models.
        waits = keep and not in_full and members[0].fit.features.steps and len(self.chunks) > 2
        at_once = [] if waits else await self.dispatcher.orders(voters, self.chunks)
        out_of_fold = await self.validator.out_of_fold(candidate, [*training, *at_once], keep)
        contender = contender or Contender.alone(out_of_fold, plan.level_two)
        if needs_nesting(self.setup.design.combiners(), self.setup.problem):
            contender = await nested(contender, candidate, self.validator, self.setup.problem)
        records = await all_of(self.dispatcher.record(member.fit) for member in members)
        importance: dict[str, float] = {}
        for record in records:
            for column, share in record.importance.items():
                importance[column] = importance.get(column, 0) + share / len(records)
        facts = {
            "use": entry.learner.name,
            "params": entry.learner.params,
            "training_folds": [self._training_score(order) for order in training],
            "fit_seconds": [record.seconds for record in records],
            "trees": [member.trees for member in members if member.trees],
            "importance": dict(sorted(importance.items(), key=lambda i: -i[1])[:MOST_IMPORTANT]),
            **({"step_settings": entry.step_settings} if entry.step_settings else {}),
        }
        said = dict.fromkeys(text for record in records for text in record.warnings)
        warnings = [f'Model "{candidate.name}" warns: {text}' for text in list(said)[:2]]
        return Developed(candidate, contender, voters, facts, warnings)

    def _training_score(self, order: Order) -> float:
        target = self.setup.dataset.train.target.take(order.member.fit.features.fold.train)
        return Judge(target, self.setup.problem.metric).score(self.dispatcher.store.load(order.key))
