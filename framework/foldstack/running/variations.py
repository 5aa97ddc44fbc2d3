"""What spare time can go to for one model of the recipe: other parameters, and more seeds."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from foldstack.api.space import Dimension
from foldstack.errors import InputError, PluginError
from foldstack.fitting.candidates import Candidate
from foldstack.fitting.trained import stops_early
from foldstack.recipe.schema import MAX_TRIALS, Search
from foldstack.running.developing import Developed
from foldstack.running.setup import Setup
from foldstack.search.models import candidate_at
from foldstack.search.points import Outcome, Point, grid, propose, space_of
from foldstack.search.trials import Trial, most_trials, ranked_table
from foldstack.stacking.contenders import Contender
from foldstack.stacking.fitting import numbered

MOST_VARIANTS = 12
MOST_SEEDS = 8
# A second seed lowers the squared error by about the square of the change that it makes.
LEAST_SEED_GAIN = 1e-4
# A model with no weight in the blend still gets a little time, in case a variant does better.
LEAST_SHARE = 0.02
# Each member makes the blend slower to fit, however cheap it is itself.
LEAST_SECONDS = 1.5


@dataclass
class Family:
    """A model of the recipe and its variants. If the recipe names no `meta`, all join the blend."""

    origin: Candidate
    setup: Setup
    members: dict[str, Developed] = field(default_factory=dict)
    started: bool = False
    closed: bool = False
    error: InputError | PluginError | None = None
    _seeds_matter: bool = True
    _turns: int = 0
    _point: Point | None = None
    _turn_began: float = 0
    _search_seconds: float = 0
    _coming: list[Point] = field(default_factory=list)
    _trials: list[Trial[Candidate]] = field(default_factory=list)

    def settled(self) -> Candidate | None:
        """The setting that will stand under the recipe's name, once that is certain."""
        entry = self.origin.entry
        if self.started and not (entry.search or stops_early(entry.learner) or self.closed):
            return self.origin
        is_choosing = entry.search and not (self.open_ended or self.closed)
        return self.entrants()[0].candidate if self.members and not is_choosing else None

    def was_cut_short(self, member: Developed) -> bool:
        return member.candidate.entry.most_trees not in (None, self.origin.entry.most_trees)

    @property
    def _seconds(self) -> float:
        return float(sum(sum(each.facts["fit_seconds"]) for each in self.members.values()))

    def claim(self, weights: Mapping[str, float]) -> float:
        """Time goes to families in proportion to their weight in the blend."""
        share = sum(weights.get(name, 0) for name in self.members)
        return (share + LEAST_SHARE) / (self._seconds + LEAST_SECONDS * (1 + self._turns))

    def next(self, weights: Mapping[str, float]) -> Candidate | None:
        self._turns, self._point = self._turns + 1, None
        self._turn_began = time.monotonic()
        if self._turns % 2 == 0 and (candidate := self._reseeded(weights)):
            return candidate
        return self._variant() or self._reseeded(weights)

    def take(self, developed: Developed | None) -> None:
        """The outcome of the latest candidate; None if it failed."""
        if self._point is not None:
            self._search_seconds += time.monotonic() - self._turn_began
            trial = Trial[Candidate](len(self._trials), self._point)
            if developed:
                trial.state, trial.out_of_fold = "finished", developed.contender.final
                trial.loss = self.setup.problem.judge.loss(trial.out_of_fold)
            trial.error = None if developed else self.error
            self._trials.append(trial)
        if developed is None:
            self._seeds_matter &= self._point is not None
            return
        predictions, before = developed.contender.final, self.members.get(developed.candidate.name)
        if before and before.candidate.entry.seeds == self.origin.entry.seeds:
            errors = self.setup.problem.target.matrix - predictions
            change = np.nanmean((predictions - before.contender.final) ** 2)
            self._seeds_matter &= bool(change > LEAST_SEED_GAIN * np.nanmean(errors**2))
        earlier = (each.contender.final for each in self.members.values())
        if not any(np.allclose(predictions, each, 1e-9, 0, equal_nan=True) for each in earlier):
            self.members[developed.candidate.name] = developed
        elif self._point is None:
            self._seeds_matter = False

    def entrants(self) -> list[Developed]:
        """Under the recipe's own `meta`, only the best stand, with the names that it expects."""
        members, search = list(self.members.values()), self.origin.entry.search
        if search and members and not self.open_ended:
            members = self._best(members, search)
        if members:
            table = ranked_table(self._trials, self.setup.problem.judge)
            members[0] = replace(members[0], facts=members[0].facts | {"trials": table})
        return members

    def names(self) -> list[str]:
        """Those of the entrants, which take longer to work out."""
        if not (search := self.origin.entry.search) or self.open_ended:
            return list(self.members)
        return [numbered(self.origin.name, n) for n in range(min(search.keep, len(self.members)))]

    def _best(self, members: list[Developed], search: Search) -> list[Developed]:
        problem = self.setup.problem
        trials = [each.contender.final for each in members]
        best = Contender.best_of(trials, search.keep, problem.level_two, problem.judge)
        entrants = []
        for rank, contender in enumerate(best):
            chosen = members[contender.choice]
            if chosen.contender.is_nested:
                contender = contender.nested_as(chosen.contender, problem.level_two)
            named = replace(chosen.candidate, name=numbered(self.origin.name, rank))
            entrants.append(replace(chosen, candidate=named, contender=contender))
        return entrants

    @property
    def open_ended(self) -> bool:
        return self.setup.design.meta_is_default and not self.setup.design.layers

    def _reseeded(self, weights: Mapping[str, float]) -> Candidate | None:
        model = self.origin.entry.learner
        fixes_its_seed = set(model.params) & set(model.seed_params)
        if fixes_its_seed or not (self.open_ended and self._seeds_matter):
            return None
        room = [m.candidate for m in self.members.values() if m.candidate.entry.seeds < MOST_SEEDS]
        best = max(room, key=lambda c: weights.get(c.name, 0) / c.entry.seeds, default=None)
        if best is None or not weights.get(best.name):
            return None
        return best.having(seeds=best.entry.seeds + 1)

    def _variant(self) -> Candidate | None:
        entry, recipe = self.origin.entry, self.setup.recipe
        if not (entry.search or (self.open_ended and entry.learner.space)):
            return None
        search = entry.search or Search.model_validate(
            {"sampler": "random", "trials": MOST_VARIANTS}
        )
        if self._has_spent(search):
            return None
        self._coming = self._coming or self._points(search)
        if not self._coming:
            return None
        self._point = self._coming.pop(0)
        names = (numbered(self.origin.name, rank) for rank in range(2 * MAX_TRIALS))
        taken = {*recipe.models} - {self.origin.name} | {*self.members}
        name = next(n for n in names if n not in taken)
        return replace(candidate_at(recipe, self.origin, self._point), name=name)

    def _has_spent(self, search: Search) -> bool:
        is_late = search.seconds and self._search_seconds > search.seconds
        return bool(is_late) or len(self._trials) >= most_trials(search)

    def unfinished_search(self) -> str | None:
        """In words, if the recipe asked for more trials than there have been."""
        if not (search := self.origin.entry.search) or self._has_spent(search):
            return None
        if search.sampler == "grid" and not self._points(search):
            return None
        return f"{self.origin.name} (after {len(self._trials)} trials)"

    def _points(self, search: Search) -> list[Point]:
        entry = self.origin.entry
        # A search that nobody asked for only adds models, so it may vary what the recipe fixed.
        learner = entry.learner if entry.search else entry.learner.model_copy(update={"params": {}})
        space: Mapping[str, Dimension] = space_of(search, learner)
        if search.sampler == "grid":
            return grid(space)[len(self._trials) :]
        position = list(self.setup.candidates).index(self.origin.name)
        past = [Outcome(trial.point, trial.loss, ()) for trial in self._trials]
        return propose(space, search.sampler, self.setup.problem.seed + position, past)
