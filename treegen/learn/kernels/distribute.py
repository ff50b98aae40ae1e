"""Move a node's rows to its children, keeping every column sorted."""

import numpy as np

from treegen.data.table import Array
from treegen.learn.kernels.jit import allocating_kernel, kernel
from treegen.learn.kernels.layout import (
    BOUND,
    CURSOR,
    EPSILON,
    ROW_MASK,
    ROWS,
    SHARE,
    SHARED,
    WEIGHTS,
    Scratch,
    class_of,
    clear,
    copy,
)

# Rows that are shared among many branches multiply. Allow 2 GB more than the node had.
MAX_EXTRA_CELLS = 1 << 28


@allocating_kernel
def distribute(block: Array, start: int, end: int, width: int, scratch: Scratch) -> Array:
    """Sort the stretch by Scratch.row_branch. Branch b is then from BOUND[b] to BOUND[b + 1].

    That happens in place, unless rows are SHARED: each branch then gets a copy of those, weighted
    by its share of the others, in a new block.
    """
    branch_of, rows = scratch.row_branch, block[ROWS][start:end]
    shares, bounds = scratch.by_value[SHARE], scratch.by_value[BOUND]
    cursors = scratch.by_value[CURSOR][:width]
    clear(shares[:width])
    clear(cursors)
    shared = known = 0
    for at in range(len(rows)):
        branch = branch_of[rows[at] & ROW_MASK]
        if branch == SHARED:
            shared += 1
        else:
            cursors[branch] += 1
            shares[branch] += block[WEIGHTS, start + at]
            known += block[WEIGHTS, start + at]
    bounds[0] = 0 if shared else start
    for branch in range(width):
        if shares[branch] <= EPSILON * known:
            shares[branch] = 0
        bounds[branch + 1] = bounds[branch] + cursors[branch] + (shared if shares[branch] else 0)
    target = block
    if shared:
        if shared * (width - 2) * len(block) > MAX_EXTRA_CELLS:
            raise MemoryError
        target = np.empty((len(block), bounds[width]), np.int64)

    # The weights go first, while the rows are still in the same order.
    for turn in range(len(block)):
        line = 1 - turn if turn < 2 else turn
        cells = block[line][start:end]
        keys = rows if line == WEIGHTS else cells
        if width == 2 and not shared:
            _divide(cells, keys, branch_of, scratch.spare)
            continue
        if not shared:
            copy(cells, scratch.spare)
            cells = scratch.spare[: len(cells)]
        copy(bounds[:width], cursors)
        scale = known if line == WEIGHTS else 0
        keys = rows if line == WEIGHTS else cells
        _scatter(cells, keys, branch_of, target[line], cursors, shares, scale)
    return target


@kernel
def _divide(cells: Array, keys: Array, branch_of: Array, spare: Array) -> None:
    """Two branches, the usual case, with no jump for the processor to mispredict."""
    high = 0
    for at in range(len(cells)):
        cell, branch = cells[at], int(branch_of[keys[at] & ROW_MASK])
        cells[max(at - high, 0)] = spare[max(high, 0)] = cell
        high += branch
    copy(spare[:high], cells[len(cells) - high :])


@kernel
def _scatter(
    cells: Array,
    keys: Array,
    branch_of: Array,
    target: Array,
    cursors: Array,
    shares: Array,
    scale: int,
) -> None:
    for at in range(len(cells)):
        cell, branch = cells[at], int(branch_of[keys[at] & ROW_MASK])
        if branch != SHARED:
            target[cursors[branch]] = cell
            cursors[branch] += 1
            continue
        for branch in range(len(cursors)):
            if shares[branch]:
                target[cursors[branch]] = (
                    int(shares[branch] / scale * cell + 0.5) if scale else cell
                )
                cursors[branch] += 1


@kernel
def count_classes(block: Array, start: int, end: int, counts: Array) -> None:
    clear(counts)
    rows, weights = block[ROWS][start:end], block[WEIGHTS][start:end]
    for at in range(len(rows)):
        counts[class_of(rows[at])] += weights[at]
