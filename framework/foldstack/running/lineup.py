"""The recipe's models under a budget: which can be stacked, and which gets the next turn."""

from collections.abc import Collection
from dataclasses import replace

from foldstack.errors import Mistakes
from foldstack.fitting.candidates import Candidate
from foldstack.running.checks import check_combiner
from foldstack.running.developing import Developed
from foldstack.running.setup import Setup
from foldstack.running.variations import Family

# A search that a `boost_from` waits for ends once this share of the budget is spent.
AWAITED_SHARE = 0.35
FAR_GREATER = 5


class Lineup:
    def __init__(self, setup: Setup, cores: int) -> None:
        self.setup, self.cores = setup, cores
        self.families = {name: Family(each, setup) for name, each in setup.candidates.items()}
        self.weights: dict[str, float] = {}

    def members(self) -> int:
        return sum(len(family.members) for family in self.families.values())

    def others_wait(self) -> bool:
        return sum(not (each.members or each.closed) for each in self.families.values()) > 1

    def standing(self) -> dict[str, Family]:
        """A model can be done before the one that it starts from, but cannot stand without it."""
        standing: dict[str, Family] = {}
        for name, family in self.families.items():
            if family.members and family.origin.entry.boost_from in (None, *standing):
                standing[name] = family
        return standing

    def entrants(self) -> list[Developed]:
        return [each for family in self.standing().values() for each in family.entrants()]

    def can_stack(self) -> bool:
        """A meta-learner may insist on models that it names."""
        names = [name for family in self.standing().values() for name in family.names()]
        design, mistakes = self.setup.design, Mistakes()
        for combiner in design.layers[0].values() if design.layers else [design.meta]:
            check_combiner(combiner, names, self.setup.recipe, mistakes)
        return bool(names) and not mistakes.found

    def next(self, busy: Collection[str], share_spent: float) -> tuple[Family, Candidate] | None:
        for family in self.families.values():
            base = self.families.get(family.origin.entry.boost_from or "")
            first = base.settled() if base and not family.started else None
            if not family.started and (base is None or first):
                family.origin, family.started = replace(family.origin, base=first), True
                return family, family.origin
        for family in self._deserving(busy):
            gives_way = share_spent > AWAITED_SHARE and self._is_awaited(family)
            if not gives_way and (candidate := family.next(self.weights)):
                return family, candidate
            if family.error and not family.members:
                raise family.error
            if not family.open_ended:
                family.closed = True
                return self.next(busy, share_spent)  # Another may have waited to boost from it.
        return None

    def _deserving(self, busy: Collection[str]) -> list[Family]:
        """Idle families by their claim, but for those that would hold up a far greater one."""
        claims = {name: family.claim(self.weights) for name, family in self.families.items()}
        fills_cores = len(busy) * len(self.setup.plan.folds) >= self.cores
        least = max(claims[name] for name in busy) / FAR_GREATER if fills_cores else 0
        names = [name for name in claims if name not in busy and claims[name] >= least]
        ranked = (self.families[name] for name in sorted(names, key=lambda name: -claims[name]))
        return [family for family in ranked if family.started and not family.closed]

    def _is_awaited(self, base: Family) -> bool:
        waiting = (each.origin.entry for each in self.families.values() if not each.started)
        return bool(base.members) and any(entry.boost_from == base.origin.name for entry in waiting)
