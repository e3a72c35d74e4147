"""What the window has finished with is freed, even if the garbage collector has frozen it."""

import gc
import weakref
from pathlib import Path

import numpy as np
import pytest

from arcade_rl.app.work import memory
from arcade_rl.compiling.parts import copied


@pytest.fixture(autouse=True)
def without_automatic_collection():
    gc.disable()
    yield
    gc.enable()
    gc.unfreeze()


def test_copied_arrays_are_freed_with_their_part():
    array = weakref.ref(copied(np.zeros((2, 2))).base)
    assert array() is None


def test_restart_frees_the_previous_run(window):
    app = window("mountain-car")
    app.press("n")
    worker = weakref.ref(app.worker)
    app.press("r")
    app.until(lambda: worker() is None)


def test_leaving_a_lesson_step_frees_its_run(window):
    path = Path("talk.toml")
    path.write_text("[[step]]\nscreen = 'mountain-car'\npause_at_step = 1\n[[step]]\nscreen = 'blackboard'\n")
    app = window("lessons", lesson=path)
    app.await_step()
    worker = weakref.ref(app.worker)
    app.press("page down")
    app.until(lambda: worker() is None)


@pytest.mark.parametrize(
    ("is_idle", "max_delay", "expected"), [(True, 99, True), (False, -1, True), (False, 99, False)]
)
def test_cycle_is_collected_when_idle_or_overdue(monkeypatch, is_idle, max_delay, expected):
    monkeypatch.setattr(memory, "MAX_COLLECTION_DELAY_SECONDS", max_delay)
    collector = memory.GarbageCollector()
    collector.collect_if_due(is_idle)
    cycle = [np.zeros(1)]
    cycle.append(cycle)
    array = weakref.ref(cycle[0])
    del cycle
    collector.schedule_collection()
    collector.collect_if_due(is_idle)
    assert (array() is None) == expected
