"""Mapping a function over work on this machine's cores or on a Dask cluster."""

import itertools
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, ThreadPoolExecutor, wait
from typing import TypeVar

from fieldmap.core.errors import FieldmapError

log = logging.getLogger(__name__)
T = TypeVar("T")
R = TypeVar("R")

Progress = Callable[[str, int, int], None]
"""Told the stage's name, how many items are done, and how many there are."""

MOST_THREADS = 8  # each holds a decoded photo, about 200 MB with its tiles


def silent(stage: str, done: int, total: int) -> None:
    """A `Progress` that shows nothing."""


def threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_THREADS)


def as_finished(work: Callable[[T], R], items: Iterable[T], scheduler: str | None = None) -> Iterator[tuple[T, R]]:
    """Each item with its result, in the order that they finish. Only a few results are held at a time."""
    if scheduler:
        yield from _on_cluster(work, iter(items), scheduler)
        return
    waiting = iter(items)
    with ThreadPoolExecutor(threads()) as pool:
        running = {pool.submit(work, item): item for item in itertools.islice(waiting, threads() + 1)}
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                running |= {pool.submit(work, item): item for item in itertools.islice(waiting, 1)}
                yield running.pop(future), future.result()


def in_order(work: Callable[[T], R], items: Sequence[T], stage: str = "", progress: Progress = silent) -> list[R]:
    """The results of all items, worked out on this machine's cores."""
    results = {}
    for index, result in as_finished(lambda index: work(items[index]), range(len(items))):
        results[index] = result
        progress(stage, len(results), len(items))
    return [results[index] for index in range(len(items))]


def _on_cluster(work: Callable[[T], R], waiting: Iterator[T], scheduler: str) -> Iterator[tuple[T, R]]:
    try:
        import distributed

        client = distributed.Client(scheduler, timeout=10, set_as_default=False)
    except ImportError as error:
        raise FieldmapError('--scheduler needs Dask. Install it with: pip install ".[cluster]"') from error
    except (OSError, ValueError) as error:
        raise FieldmapError(f"No Dask scheduler answers at {scheduler}. Start one, or check the address.") from error
    with client:
        if not (cores := sum(client.nthreads().values())):
            log.warning("The Dask scheduler at %s has no workers yet. Start one, and counting begins.", scheduler)
        ahead = max(64, 3 * cores)
        running = {client.submit(work, item, pure=False): item for item in itertools.islice(waiting, ahead)}
        finished = distributed.as_completed(running, loop=client.loop)
        for future in finished:
            try:
                result = future.result()
            except (CancelledError, distributed.KilledWorker) as error:
                raise FieldmapError(
                    f"The Dask cluster at {scheduler} has stopped, or its workers keep dying. "
                    "Check their logs and memory, and run again; finished photos are kept."
                ) from error
            for item in itertools.islice(waiting, 1):
                running[following := client.submit(work, item, pure=False)] = item
                finished.add(following)
            yield running.pop(future), result
