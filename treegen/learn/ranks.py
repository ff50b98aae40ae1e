"""Columns → sorted entries. Each column is sorted once, and stays so as the rows are divided."""

import numpy as np

from treegen.data.table import Array
from treegen.learn.kernels.layout import CODE_SHIFT
from treegen.learn.thresholds import LARGEST


def rank_category(codes: Array, tags: Array, entries: Array) -> None:
    """Fill `entries`. A tag is an entry with only its class and row."""
    np.left_shift(codes, CODE_SHIFT, out=entries, dtype=np.int64)
    entries |= tags
    entries.sort()


def rank_number(numbers: Array, tags: Array, entries: Array) -> Array:
    """Fill `entries`, and return the distinct numbers: code c is the one at c - 1."""
    low, high = float(numbers.min()), float(numbers.max())
    if high - low < len(numbers) and (numbers == np.floor(numbers)).all():
        # Whole numbers in a short range get their ranks by counting, in half the time.
        steps = (numbers - low).astype(np.intp)
        occurs = np.bincount(steps) > 0
        rank_category(occurs.cumsum().take(steps), tags, entries)
        return np.asarray(np.flatnonzero(occurs) + low)

    # No finite threshold lies between -inf and the least double, so they count as one.
    numbers = np.maximum(numbers, -LARGEST)
    unknown = np.isnan(numbers)
    numbers[unknown] = -np.inf
    order = numbers.argsort()
    numbers = numbers.take(order)
    is_new = np.empty(len(numbers), bool)
    is_new[:1] = not unknown.any()
    np.not_equal(numbers[1:], numbers[:-1], out=is_new[1:])
    np.cumsum(is_new, out=entries)
    entries <<= CODE_SHIFT
    entries |= tags.take(order)
    if is_new.all():
        return numbers
    entries.sort()  # by class within a value, so that the search can skip through runs
    return np.asarray(numbers[is_new])
