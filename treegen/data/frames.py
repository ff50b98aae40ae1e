"""pandas and polars frames."""

from typing import Any

import numpy as np
import polars as pl

from treegen.data.policy import Stored
from treegen.data.raw import Raw, column_names
from treegen.errors import TreegenError


def from_polars(source: str, frame: pl.DataFrame) -> Raw:
    names = column_names(source, frame.columns)
    return Raw(source, dict(zip(names, frame.get_columns(), strict=True)))


def from_frame(frame: Any) -> Raw:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return from_polars(
            "The frame", frame.collect() if isinstance(frame, pl.LazyFrame) else frame
        )
    if not (hasattr(frame, "iloc") and hasattr(frame, "columns")):
        raise TreegenError(
            f"The data must be a path, or a pandas or polars frame, not {type(frame).__name__}."
        )
    names = column_names("The frame", list(map(str, frame.columns)))
    columns, declared = {}, dict[str, Stored]()
    for name, (_, column) in zip(names, frame.items(), strict=True):
        columns[name] = _from_pandas(column)
        if column.dtype.name == "category" or column.dtype.kind == "b":
            declared[name] = "category"
        elif column.dtype.kind in "mM":
            declared[name] = "date"
    return Raw("The frame", columns, declared=declared)


def _from_pandas(column: Any) -> pl.Series:
    """Unlike polars' own conversion, this needs no pyarrow and takes columns of mixed objects."""
    dtype = column.dtype
    if dtype.kind in "iuf":
        if isinstance(dtype, np.dtype):
            return pl.Series(column.to_numpy())
        known = pl.Series(column.to_numpy(dtype.numpy_dtype, na_value=0))
        return known.scatter(np.flatnonzero(column.isna()), None)
    if dtype.name == "category":
        codes, values = column.array.codes, dtype.categories
    elif getattr(dtype, "storage", None) == "pyarrow" and dtype.type is str:
        return pl.Series(column.array.__arrow_array__())
    else:
        try:
            codes, values = column.factorize()
        except TypeError:  # lists and dictionaries
            return pl.Series([[]] * len(column), dtype=pl.List(pl.Null))
    texts = pl.Series([*map(spelled, values), None], dtype=pl.String)
    return texts.cast(pl.Enum(texts.drop_nulls().unique(maintain_order=True))).gather(codes)


def spelled(value: object) -> str:
    """A value as a category. A frame cannot tell 3.0 from 3, which is the likelier spelling."""
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)
