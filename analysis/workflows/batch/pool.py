"""Runs tasks on this machine's cores or on a Dask cluster, behind one interface."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from concurrent import futures
from concurrent.futures import (
    FIRST_COMPLETED,
    CancelledError,
    Future,
    ThreadPoolExecutor,
    wait,
)
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ...methods.threads import limit_threads, thread_count

# Two of the longest windows of a pair. Further cores still help, inside each window's search.
_LOCAL_VALUES = 2_000_000
_MOST_PROCESSES = 16
_CONNECT_S = 10
_POLL_S = 0.25
# If more tasks than this are lost before any succeeds, the workers are at fault.
_MOST_LOST_AT_FIRST = 2
# A task of this size is run with no other beside it.
_ALONE = sys.maxsize


@dataclass(frozen=True, slots=True)
class Task:
    """`work` may run on another machine, so it must pickle; `then` gets its result here."""

    work: Callable[[], Any]
    then: Callable[[Any], None]
    values: int = 0
    """Samples times channels, as a measure of the memory that it needs."""
    if_lost: Callable[[], None] = lambda: None
    """Called in place of `then`, if a worker process dies even with only this task to run."""


class Pool:
    """A queue of tasks, to which a task's `then` may add."""

    def __init__(
        self,
        submit: Callable[[Callable[[], Any]], Future[Any]],
        slots: Callable[[], int],
        *,
        most_values: int = _ALONE - 1,
        worker_died: type[Exception] | tuple[()] = (),
        while_idle: Callable[[], None] = lambda: None,
    ) -> None:
        self.waiting: deque[Task] = deque()
        self._submit, self._slots, self._most_values = submit, slots, most_values
        self._worker_died, self._while_idle = worker_died, while_idle
        self._succeeded = self._lost = 0

    def run(self) -> None:
        """Work through `waiting` from the left, with only a few tasks under way at a time."""
        running: dict[Future[Any], Task] = {}
        while self.waiting or running:
            while self.waiting and len(running) < self._slots():
                values = sum(task.values for task in (*running.values(), self.waiting[0]))
                if running and values > self._most_values:
                    break
                task = self.waiting.popleft()
                running[self._submit(task.work)] = task
            # Windows hears Ctrl-C only between waits.
            done = wait(running, _POLL_S, FIRST_COMPLETED).done
            for future in done:
                self._finish(running.pop(future), future)
            if not done:
                self._while_idle()

    def _finish(self, task: Task, future: Future[Any]) -> None:
        """A worker that dies loses all its tasks, so each is tried again alone."""
        try:
            result = future.result()
        except self._worker_died:
            if task.values != _ALONE:
                self.waiting.appendleft(replace(task, values=_ALONE))
                return
            self._lost += 1
            if self._lost > _MOST_LOST_AT_FIRST and not self._succeeded:
                raise
            task.if_lost()
        else:
            self._succeeded += 1
            task.then(result)


def open_pool(
    scheduler: str | None = None, *, processes: bool = False
) -> AbstractContextManager[Pool]:
    """Give a pool on the Dask scheduler at an address, or else on this machine.

    Threads start at no cost and suit long windows, whose kernels release the GIL. Processes are
    slow to start, and pay only for a great many inputs.
    """
    if scheduler is not None:
        return _cluster(scheduler)
    return _processes() if processes and thread_count() > 1 else _threads()


@contextmanager
def _threads() -> Iterator[Pool]:
    with ThreadPoolExecutor(thread_count(), thread_name_prefix="twinscope-batch") as executor:
        yield Pool(executor.submit, thread_count, most_values=_LOCAL_VALUES)


@contextmanager
def _processes() -> Iterator[Pool]:
    count = min(thread_count(), _MOST_PROCESSES)
    spawn = multiprocessing.get_context("spawn")
    start = partial(futures.ProcessPoolExecutor, count, spawn, _start_worker)
    executor = start()

    def submit(work: Callable[[], Any]) -> Future[Any]:
        nonlocal executor
        try:
            return executor.submit(work)
        except futures.BrokenExecutor:
            executor.shutdown()
            executor = start()
            return executor.submit(work)

    try:
        yield Pool(submit, lambda: count + 1, worker_died=futures.BrokenExecutor)
    except futures.BrokenExecutor as error:
        raise OSError(
            "Every worker was stopped, perhaps for lack of memory. Give the same command to resume."
        ) from error
    finally:
        executor.shutdown()


def _start_worker() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    limit_threads(1)

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


def _watch_workers(client: Any, address: str) -> Callable[[], None]:
    """Dask waits for ever for workers. Give them time to start again, and no more."""
    deadline_s: float | None = None

    def check() -> None:
        nonlocal deadline_s
        with suppress(OSError):  # A lost scheduler cancels the tasks itself.
            if client.nthreads():
                deadline_s = None
                return
        if deadline_s is None:
            deadline_s = time.monotonic() + 2 * _CONNECT_S
            warnings.warn(f"The cluster has no workers; waiting {2 * _CONNECT_S} s.", stacklevel=1)
        elif time.monotonic() > deadline_s:
            raise OSError(
                "The cluster has lost all its workers. What is finished is kept: start some with "
                f"`dask worker {address}`, and give the same command to resume."
            )

    return check


@contextmanager
def _cluster(address: str) -> Iterator[Pool]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise ValueError(
            "`scheduler` needs Dask: pip install distributed, here and on the workers."
        ) from None

    try:
        client: Any = Client(address, timeout=_CONNECT_S, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise OSError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from error
    # A lost scheduler gets one line below, in place of the client's tracebacks.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    with client:
        try:
            client.wait_for_workers(1, timeout=6 * _CONNECT_S)
        except TimeoutError:
            raise OSError(
                f"The scheduler has no workers. Start some with `dask worker {address}`."
            ) from None
        threads, calls = 1, 0

        def slots() -> int:
            """Keep a task queued for each thread, and notice workers that join."""
            nonlocal threads, calls
            if calls % 64 == 0:
                with suppress(OSError):
                    threads = max(threads, sum(client.nthreads().values()))
            calls += 1
            return 2 * threads

        submit, watch = client.get_executor(pure=False).submit, _watch_workers(client, address)
        try:
            yield Pool(submit, slots, worker_died=KilledWorker, while_idle=watch)
        except (CancelledError, KilledWorker, ImportError) as error:
            raise OSError(
                f"The cluster at {address} failed ({type(error).__name__}). Check that it runs and "
                "that its workers have Twinscope, then give the same command to resume."
            ) from error
