"""Run the growth kernel over a table, on all cores."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

import numpy as np

from treegen.data.table import Array, Table
from treegen.learn.grown import Grown, grafted
from treegen.learn.kernels.growth import Bud, grow_subtree
from treegen.learn.kernels.jit import runnable
from treegen.learn.kernels.layout import (
    COLUMNS,
    COUNTS,
    ROW_BITS,
    ROWS,
    WEIGHTS,
    Settings,
    new_scratch,
)
from treegen.learn.ranks import rank_category, rank_number

T = TypeVar("T")
Progress = Callable[[float], None]  # takes the share of the work that is done
Task = Future[tuple[Grown, list[tuple[int, "Task"]]]]

# A task reads about this many cells at most before it hands back its large buds. That spreads the
# work, and lets Ctrl-C end it soon.
TASK_CELLS = 4_000_000


@contextmanager
def threads() -> Iterator[ThreadPoolExecutor]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    wanted = os.environ.get("TREEGEN_THREADS", "")
    # Each thread has scratch of its own for every row.
    pool = ThreadPoolExecutor(max(int(wanted), 1) if wanted.isdecimal() else min(cores or 1, 8))
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def awaited(future: Future[T]) -> T:
    """polars' signal handler restarts a plain wait, which Ctrl-C would then not end."""
    while not future.done():
        wait([future], timeout=0.1)
    return future.result()


def new_block(table: Table, weights: Array, features: int) -> Array:
    assert table.labels is not None
    block = np.empty((COLUMNS + features, table.size), np.int64)
    block[ROWS] = table.labels.astype(np.int64) << ROW_BITS | np.arange(table.size)
    block[WEIGHTS] = weights
    return block


def grow(
    table: Table, weights: Array, depth: int, settings: Settings, fast: bool, progress: Progress
) -> tuple[Grown, list[Array]]:
    """The unpruned tree, and each number column's distinct values, which its codes refer to."""
    features = table.schema.features
    block = new_block(table, weights, len(features))
    budget = min(max(block.size // 2, 200_000), TASK_CELLS)
    run = runnable(grow_subtree, fast)
    own = threading.local()

    def rank(index: int) -> Array:
        column, entries = table.columns[features[index].name], block[COLUMNS + index]
        if features[index].is_number:
            return rank_number(column, block[ROWS], entries)
        rank_category(column, block[ROWS], entries)
        return np.empty(0)

    def task(bud: Bud) -> tuple[Grown, list[tuple[int, Task]]]:
        if not hasattr(own, "scratch"):
            own.scratch = new_scratch(table.size, len(table.schema.classes), settings.value_counts)
        nodes, routes, buds = run(bud, budget, own.scratch, settings)
        buds.sort(key=lambda bud: bud[2] - bud[3])  # the largest first
        return Grown(nodes, routes), [(bud[0], pool.submit(task, bud)) for bud in buds]

    parts: list[Grown] = []
    places = []
    with threads() as pool:
        values = list((pool.map if table.size > 4000 else map)(rank, range(len(features))))
        waiting = deque([pool.submit(task, (0, block, 0, table.size, depth))])
        done, whole = 0, weights.sum()
        while waiting:
            part, later = awaited(waiting.popleft())
            places += [(len(parts), node) for node, _ in later]
            waiting += [future for _, future in later]
            parts.append(part)
            done += part.nodes[0, COUNTS:].sum() - part.nodes[[n for n, _ in later], COUNTS:].sum()
            progress(done / whole)
    return grafted(parts, places, settings.value_counts >= 0), values
