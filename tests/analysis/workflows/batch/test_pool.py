import os
from functools import partial

import pytest

from twinscope.analysis.workflows.batch import pool
from twinscope.analysis.workflows.batch.pool import Task, open_pool


def outcomes_of(works, monkeypatch):
    monkeypatch.setattr(pool, "thread_count", lambda: 2)
    found = {}
    with open_pool(processes=True) as running:
        for at, work in enumerate(works):
            keep = partial(found.__setitem__, at)
            running.waiting.append(Task(work, keep, if_lost=partial(keep, "lost")))
        running.run()
    return [found[at] for at in range(len(works))]


def test_a_task_that_kills_its_worker_costs_the_others_nothing(monkeypatch):
    works = [partial(abs, -1), partial(os._exit, 9), partial(abs, -3), partial(abs, -4)]
    assert outcomes_of(works, monkeypatch) == [1, "lost", 3, 4]


def test_workers_that_all_die_end_the_batch(monkeypatch):
    monkeypatch.setattr(pool, "_MOST_LOST_AT_FIRST", 0)
    with pytest.raises(OSError, match="Every worker was stopped"):
        outcomes_of([partial(os._exit, 9)] * 50, monkeypatch)
