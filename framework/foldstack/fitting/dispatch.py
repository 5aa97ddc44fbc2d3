"""Turns orders into tasks, leaving out all that the store already has."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from foldstack.api.component import Array
from foldstack.features.tasks import ChunkFeatures, FoldFeatures, SharedFeatures, SharedFitting
from foldstack.fitting.fit import TRAIN, VALID, Fit, FitRecord, Member, Order
from foldstack.fitting.task import FitTask
from foldstack.scoring.scale import Scale
from foldstack.tables.chunks import Chunk
from foldstack.workers.pool import Workers
from foldstack.workers.waiting import all_of

MODEL_BYTES_PER_TASK = 256 * 2**20


@dataclass
class Tally:
    """The fits that a run has needed and made. It outlasts a restart after damage."""

    needed: set[str] = field(default_factory=set)
    lacking: set[str] = field(default_factory=set)
    """Not in the store at first. A time budget may end before they are computed."""
    computed: list[Fit] = field(default_factory=list)
    on_fit: Callable[[Fit], None] = lambda fit: None

    def counts(self) -> dict[str, int]:
        return {"computed": len(self.computed), "reused": len(self.needed - self.lacking)}


class Dispatcher:
    def __init__(self, workers: Workers, tally: Tally) -> None:
        self.workers, self.store, self.tally = workers, workers.store, tally
        self.locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._chunks: dict[str, str] = {}

    async def record(self, fit: Fit) -> FitRecord:
        await self._make(fit, (), keep=True)
        record: FitRecord = self.store.load(fit.key)
        return record

    async def fill(self, orders: Iterable[Order], keep: bool = True) -> None:
        """See to it that the store has these predictions. `keep` stores models made on the way."""
        groups: dict[str, list[Order]] = defaultdict(list)
        for order in {order.key: order for order in orders}.values():
            fit = order.member.fit
            self.tally.needed.add(fit.key)
            if not self.store.has(order.key):
                shares_work = fit.features.steps and self.store.has(fit.model_key)
                groups[fit.features.key if shares_work else fit.key].append(order)
        await all_of(
            self._make(group[0].member.fit, group, keep)
            if key == group[0].member.fit.key
            else self._predict(group)
            for key, group in groups.items()
        )

    async def train(self, task: FitTask) -> Fit:
        """Returns the fit as it is stored, which time may have cut short."""
        [fit] = task.fits
        self.tally.lacking.add(fit.key)
        await self.prepare(fit.features)
        if cut := await self.workers.run(task):
            fit = fit.cut_at(cut)
            self.tally.lacking.add(fit.key)
        self.tally.computed.append(fit)
        self.tally.on_fit(fit)
        return fit

    async def keep_model(self, fit: Fit) -> None:
        if not self.store.has(fit.model_key):
            await self._make(fit, (), keep=True, again=True)
        if not self.store.has(fit.features.steps_key):
            await self.prepare(fit.features)

    async def prepare(self, task: SharedFitting | FoldFeatures | ChunkFeatures) -> None:
        if not isinstance(task, FoldFeatures) or task.steps:
            async with self.locks[task.key]:
                if not self.store.has(task.key):
                    await self.workers.run(task)

    async def chunk_key(self, shared: SharedFeatures, chunk: Chunk) -> str:
        task = ChunkFeatures(shared.steps_key, chunk)
        if task.key not in self._chunks:
            await self.prepare(task)
            self._chunks[task.key] = self.store.load(task.key)
            self.store.used.add(self._chunks[task.key])
        return self._chunks[task.key]

    async def orders(self, members: Sequence[Member], chunks: Sequence[Chunk]) -> list[Order]:
        """Each member's order for each chunk, with all that they depend on in the store."""
        every_shared = {m.fit.features.shared.steps_key: m.fit.features.shared for m in members}
        await all_of(self.chunk_key(s, chunk) for s in every_shared.values() for chunk in chunks)
        if bases := [member.fit.base for member in members if member.fit.base]:
            await self.fill(await self.orders(bases, chunks))
        return [self.order(member, chunk) for member in members for chunk in chunks]

    def known_chunk_key(self, shared: SharedFeatures, chunk: Chunk) -> str:
        return self._chunks[ChunkFeatures(shared.steps_key, chunk).key]

    def order(self, member: Member, chunk: Chunk) -> Order:
        rows, base = self.known_chunk_key(member.fit.features.shared, chunk), member.fit.base
        return Order(member, rows, base_order=self.order(base, chunk) if base else None)

    def mean(self, members: Sequence[Member], chunk: Chunk, scale: Scale) -> Array:
        """Of orders that have been filled."""
        return scale.mean(self.store.load(self.order(member, chunk).key) for member in members)

    async def _make(
        self, fit: Fit, orders: Sequence[Order], keep: bool, again: bool = False
    ) -> None:
        self.tally.needed.add(fit.key)
        async with self.locks[fit.key]:
            missing = tuple(order for order in orders if not self.store.has(order.key))
            stored = self.store.has(fit.model_key)
            if not stored if missing or again else not self.store.has(fit.key):
                await self.train(FitTask((fit,), missing, trains=True, keeps_model=keep))
            elif missing:
                await self._predict(missing)

    async def _predict(self, orders: Sequence[Order]) -> None:
        features = orders[0].member.fit.features
        if any(o.rows in (TRAIN, VALID) for o in orders) or not self.store.has(features.steps_key):
            await self.prepare(features)
        await all_of(self.workers.run(task) for task in self._prediction_tasks(orders))

    def _prediction_tasks(self, orders: Sequence[Order]) -> Iterator[FitTask]:
        """Few enough models per task to fit in memory, and enough tasks to keep all cores busy."""
        batches: list[dict[str, Fit]] = [{}]
        size = 0
        for fit in {order.member.fit.key: order.member.fit for order in orders}.values():
            size += (own := self.store.size(fit.model_key))
            if size > MODEL_BYTES_PER_TASK and batches[-1]:
                batches, size = [*batches, {}], own
            batches[-1][fit.key] = fit
        rows = list(dict.fromkeys(order.rows for order in orders))
        shares = max(1, min(self.workers.cores, len(rows) // 3))
        for fits in batches:
            for share in (set(rows[first::shares]) for first in range(shares)):
                own_orders = [o for o in orders if o.member.fit.key in fits and o.rows in share]
                if own_orders:
                    yield FitTask(tuple(fits.values()), tuple(own_orders), trains=False)
