"""Number the distinct values of a column. For a frame of categories, this is most of reading."""

from typing import Any

import numpy as np
import polars as pl

from treegen.data.table import Array

SMALL = 600  # rows; below this a dictionary is quicker than a call to polars


def encode(column: pl.Series) -> tuple[list[Any], Array]:
    """The values, with None first, and each cell's index among them. Each other value occurs."""
    if len(column) <= SMALL:
        places: dict[Any, int] = {None: 0}
        codes = [places.setdefault(cell, len(places)) for cell in column.to_list()]
        return list(places), np.array(codes, np.int32)
    if isinstance(column.dtype, pl.Enum):
        return _occurring(column.dtype.categories.to_list(), column)
    if column.dtype != pl.String:
        values = column.drop_nulls().unique().sort()
        if isinstance(column.dtype, pl.Categorical):
            return encode(column.cast(pl.String))
        codes = values.search_sorted(column).cast(pl.Int32) + 1
        return [None, *values.to_list()], (codes * column.is_not_null()).to_numpy()
    values = column.drop_nulls().unique().sort()
    return [None, *values.to_list()], _codes(column.cast(pl.Enum(values)))


def _codes(column: pl.Series) -> Array:
    return (column.to_physical().cast(pl.Int32) + 1).fill_null(0).to_numpy()


def _occurring(values: list[str], column: pl.Series) -> tuple[list[Any], Array]:
    codes = _codes(column)
    used = [0, *(column.to_physical().unique().drop_nulls().sort().cast(pl.Int32) + 1)]
    places = np.zeros(len(values) + 1, np.int32)
    places[used] = np.arange(len(used))
    return [None, *(values[code - 1] for code in used[1:])], places.take(codes)
