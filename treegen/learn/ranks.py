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
    # No finite threshold lies between -inf and the least double, so they count as one.
    numbers = np.maximum(numbers, -LARGEST)
    unknown = np.isnan(numbers)
    numbers[unknown] = -np.inf
    order, numbers = _sorted(numbers)
    is_new = np.empty(len(numbers), bool)
    is_new[:1] = not unknown.any()
    np.not_equal(numbers[1:], numbers[:-1], out=is_new[1:])
    np.cumsum(is_new, out=entries)
    entries <<= CODE_SHIFT
    entries |= tags.take(order)
    if is_new.all():
        return numbers
    entries.sort()  # by class within a value, so that the search can skip through runs
    return numbers[is_new]


def _sorted(numbers: Array) -> tuple[Array, Array]:
    """The sorting order and the sorted numbers, some times faster than `argsort` gives them."""
    # Sort the numbers with their row in place of their last bits.
    mask = (1 << len(numbers).bit_length()) - 1
    bits = numbers.view(np.int64)
    order = bits ^ (bits >> 63 & np.iinfo(np.int64).max)
    order &= ~mask
    order |= np.arange(len(numbers))
    order.sort()
    order &= mask
    numbers = numbers.take(order)
    if (numbers[1:] < numbers[:-1]).any():  # some differed in those bits alone
        repair = numbers.argsort(kind="stable")
        return order.take(repair), numbers.take(repair)
    return order, numbers
