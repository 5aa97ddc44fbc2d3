import asyncio
import signal
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest

from foldstack.store.entries import Store
from foldstack.store.keys import key_of
from foldstack.workers.pool import Workers, turn
from foldstack.workers.task import Task
from foldstack.workers.waiting import all_of, finish


@dataclass
class Nap(Task):
    label: str = ""
    threaded: bool = False
    needs_gpu: bool = False
    family: str = ""

    def reads(self):
        return ()

    def run(self, store, threads):
        raise NotImplementedError


class Watched(Workers):
    def __init__(self, cores, memory=True):
        super().__init__(Store(Path("store")), cores)
        self.memory, self.busy, self.most, self.started = memory, 0, 0, []

    def _has_room_for(self, memory):
        return self.memory

    async def _execute(self, task, threads):
        self.busy += threads
        self.most = max(self.most, self.busy)
        self.started.append((task.label, threads))
        await asyncio.sleep(0.3 if task.family == "long" else 0.01)
        self.busy -= threads


def watch(workers, tasks, turns=None):
    async def one(task, place):
        turn.set(place)
        await workers.run(task)

    async def every():
        await asyncio.gather(*map(one, tasks, turns or [0] * len(tasks), strict=True))

    asyncio.run(every())
    return workers


def test_threads_fill_the_cores_and_never_exceed_them():
    assert watch(Watched(4), [Nap(threaded=True)] * 9).most == 4
    assert watch(Watched(4), [Nap("alone", threaded=True)]).started == [("alone", 4)]
    assert watch(Watched(4), [Nap("alone")]).started == [("alone", 1)]


def test_short_of_memory_tasks_run_one_at_a_time():
    assert watch(Watched(4, memory=False), [Nap()] * 3).most == 1


@pytest.mark.parametrize(("free_per_input", "at_once"), [(5, 1), (11, 1), (13, 2), (19, 3)])
def test_each_running_task_reserves_six_times_its_input(free_per_input, at_once, monkeypatch):
    workers = Watched(4)
    workers.store.save(key := key_of("table"), bytes(range(256)) * 100)
    free = SimpleNamespace(available=free_per_input * workers.store.size(key))
    monkeypatch.setattr("psutil.virtual_memory", lambda: free)
    monkeypatch.setattr(Nap, "reads", lambda task: [key])
    monkeypatch.delattr(Watched, "_has_room_for")
    assert watch(workers, [Nap()] * 3).most == at_once
    workers.most = 0
    assert watch(workers, [Nap()] * 3).most == at_once


def test_a_gpu_gets_one_fit_at_a_time():
    assert watch(Watched(4), [Nap(needs_gpu=True)] * 3).most == 1


def test_once_their_lengths_are_known_long_tasks_go_first():
    tasks = [Nap(family, family=family) for family in ["short"] * 3 + ["long"] * 2]
    order = [label for label, _ in watch(Watched(1), tasks).started]
    assert order == ["short", "long", "long", "short", "short"]


def test_a_lower_turn_goes_first():
    workers = watch(Watched(1), [Nap("c"), Nap("a"), Nap("b")], turns=[3, 1, 2])
    assert [label for label, _ in workers.started] == ["a", "b", "c"]


def test_a_later_turn_does_not_slip_in_between_two_tasks_of_an_earlier_one():
    workers = Watched(1)

    async def chain(place, *labels):
        turn.set(place)
        for label in labels:
            await all_of([all_of([workers.run(Nap(label))])])

    finish(all_of([chain(1, "fit", "predict"), chain(2, "other")]))
    assert [label for label, _ in workers.started] == ["fit", "predict", "other"]


def test_ctrl_c_in_the_middle_of_handing_out_cores(caplog):
    class Interrupted(Watched):
        def _has_room_for(self, memory):
            signal.raise_signal(signal.SIGINT)
            return True

    workers = Interrupted(2)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            finish(all_of(map(workers.run, [Nap()] * 2)))
    finally:
        signal.signal(signal.SIGINT, before)
    assert not caplog.records


def test_a_failure_while_stopping_after_ctrl_c_is_not_logged(caplog):
    async def work():
        signal.raise_signal(signal.SIGINT)
        try:
            await asyncio.sleep(5)
        finally:
            raise OSError("The pool has gone.")

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            finish(work())
    finally:
        signal.signal(signal.SIGINT, before)
    assert not caplog.records
