"""The fitted base models that predict holdout, test and new rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from foldstack.api.component import Array
from foldstack.features.tasks import SharedFeatures
from foldstack.fitting.dispatch import Dispatcher
from foldstack.fitting.fit import Fit, Member
from foldstack.outputs.predictions import TestPredictions
from foldstack.scoring.scale import Scale
from foldstack.stacking.combination import Batch
from foldstack.store.keys import derived_key
from foldstack.tables.chunks import Chunk, RowsToPredict
from foldstack.tables.layout import Form


@dataclass(frozen=True)
class Voters:
    members: dict[str, list[Member]]
    scale: Scale
    passthrough: SharedFeatures | None
    passed_columns: list[str]

    def fits(self) -> list[Fit]:
        """With those that they start from."""
        fits = {}
        for own in self.members.values():
            for member in own:
                link: Member | None = member
                while link:
                    fits[link.fit.key], link = link.fit, link.fit.base
        return list(fits.values())

    def entries(self) -> set[str]:
        """All that the store must have for them to predict."""
        keys = {self.passthrough.steps_key} if self.passthrough else set()
        for fit in self.fits():
            keys |= {fit.model_key, fit.features.shared.steps_key}
            keys |= {fit.features.steps_key} if fit.features.steps else set()
        return keys

    async def vote(self, chunks: Sequence[Chunk], dispatcher: Dispatcher) -> dict[str, str]:
        """Have the chunks predicted. Returns for each one's key the key of all its predictions."""
        members = [member for own in self.members.values() for member in own]
        await dispatcher.fill(await dispatcher.orders(members, chunks))
        return {
            chunk.key: derived_key(
                await dispatcher.chunk_key(self.passthrough, chunk) if self.passthrough else None,
                *(dispatcher.order(member, chunk).key for member in members),
            )
            for chunk in chunks
        }

    def batch(self, chunk: Chunk, dispatcher: Dispatcher) -> Batch:
        """Of a chunk that has been voted on."""
        means = {
            name: dispatcher.mean(own, chunk, self.scale) for name, own in self.members.items()
        }
        if not self.passthrough:
            return Batch(means)
        rows = dispatcher.store.load(dispatcher.known_chunk_key(self.passthrough, chunk))
        return Batch(means, rows[self.passed_columns])

    async def for_test(
        self, rows: RowsToPredict, form: Form, order: Array | None, dispatcher: Dispatcher
    ) -> TestPredictions:
        keys = await self.vote(
            [chunk for own in rows.scenarios.values() for chunk in own], dispatcher
        )
        votes = {
            name: derived_key(*(keys[c.key] for c in own)) for name, own in rows.scenarios.items()
        }
        first_alike = {key: name for name, key in reversed(votes.items())}
        cells = {
            column: replace(cell, scenario=first_alike[votes[cell.scenario]])
            for column, cell in form.layout.cells.items()
        }

        def batches(scenario: str) -> Iterator[Batch]:
            return (self.batch(chunk, dispatcher) for chunk in rows.scenarios[scenario])

        form = replace(form, layout=replace(form.layout, cells=cells))
        return TestPredictions(derived_key(*self.members, *votes.values()), form, batches, order)
