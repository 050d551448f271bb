"""Where work runs: on this machine's cores or, inside `using`, on a cluster.

How work is cut never depends on where it runs, so a seed gives the same result everywhere.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from fstdecipher.cluster import Cluster
from fstdecipher.options import check_range

Item = TypeVar("Item")
Result = TypeVar("Result")

SHARDS = 16
"""The parts into which a text is cut."""

_ALL_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_cores = ContextVar("cores", default=_ALL_CORES)
_cluster: ContextVar[Cluster | None] = ContextVar("cluster", default=None)


@contextmanager
def using(workers: int | None, scheduler: str | None) -> Iterator[None]:
    check_range("workers", workers, 1)
    with ExitStack() as stack:
        if workers:
            stack.callback(_cores.reset, _cores.set(min(workers, _ALL_CORES)))
            stack.enter_context(threadpool_limits(cores()))
        if scheduler:
            stack.callback(_cluster.reset, _cluster.set(stack.enter_context(Cluster.at(scheduler))))
        yield


def cores() -> int:
    return _cores.get()


def on_a_cluster() -> bool:
    return _cluster.get() is not None


def on_all_cores(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Always on this machine, in threads, which may share arrays."""
    return list(_in_threads(function, items, ahead=1000))


def spread(function: Callable[..., Result], shared: tuple[Any, ...], items: Iterable[Any]) -> Iterator[Result]:
    """function(*shared, item) for each item, in order. A cluster gets each shared object once, so none may change."""
    if cluster := _cluster.get():
        return cluster.map(function, shared, list(items))
    return _in_threads(partial(function, *shared), items, ahead=2 * cores())


def _in_threads(function: Callable[[Item], Result], items: Iterable[Item], ahead: int) -> Iterator[Result]:
    """Runs only so far `ahead` of its reader, since results may be large."""
    pool, running = ThreadPoolExecutor(cores()), deque[Future[Result]]()
    try:
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) >= ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
