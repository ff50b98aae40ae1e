"""Drop what people put in a table that is no data: empty rows and columns, units and totals."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from math import isclose

import numpy as np
import polars as pl

from treegen.data.header import HEAD
from treegen.data.raw import Raw
from treegen.data.spelling import is_marker, is_number, number
from treegen.data.table import Array

_is_total = re.compile(
    r"((grand |sub-?)?totals?|sum|summe|gesamt|totale?|average|mean|合计|总计|小计|合計|平均)"
    r"( \(.*\))?[:：]?",
    re.I,
).fullmatch
_is_unit = re.compile(r"[(\[（].*[)\]）]|[-:]*").fullmatch


def tidied(raw: Raw, labels: Collection[str] | None) -> Raw:
    """`labels` are the models' label names when scoring, and None when training."""
    raw = raw.without(_rows_like(raw, raw.columns), "repeating the header")
    raw = replace(raw, columns={n: c for n, c in raw.columns.items() if not _is_padding(n, c)})
    empty = _rows_like(raw, [""] * len(raw.columns))
    if labels is not None and raw.columns.keys().isdisjoint(labels):
        # Among new cases an empty row is one of which nothing is known. The answers below it
        # must stay beside their rows.
        empty = empty[empty == np.arange(raw.size - len(empty), raw.size)]
    raw = raw.without(empty, "with no values")
    if raw.size > 2 and len(raw.columns) > 1:
        raw = raw.without([0] * _starts_with_units(raw), "of units")
        raw = raw.without([raw.size - 1] * _ends_with_totals(raw), "of totals")
    return raw


def _trimmed(column: pl.Series) -> pl.Series:
    return column.cast(pl.String).str.strip_chars().fill_null("")


def _is_padding(name: str, column: pl.Series) -> bool:
    return name.startswith("Unnamed: ") and all(
        (_trimmed(part) == "").all() for part in (column.head(HEAD), column)
    )


def _rows_like(raw: Raw, cells: Iterable[str]) -> Array:
    """The rows that hold just these cells. Each column narrows the search for the next."""
    rows = None
    pairs = sorted(
        zip(raw.columns.values(), cells, strict=True), key=lambda p: p[0].dtype == pl.String
    )
    for column, cell in pairs:
        part = column if rows is None else column.gather(rows)
        cell = "" if cell.startswith("Unnamed: ") else cell
        if part.dtype == pl.String:
            same = _trimmed(part).str.strip_prefix("\ufeff") == cell
        else:
            same = part.is_null() & (not cell)
        found = same.arg_true().to_numpy()
        rows = found if rows is None else rows[found]
        if not len(rows):
            break
    return np.empty(0, int) if rows is None else rows


def _row(raw: Raw, at: int) -> list[str]:
    return ["" if (cell := c[at]) is None else str(cell).strip() for c in raw.columns.values()]


def _holds_numbers(column: pl.Series) -> bool:
    """Judged by the first rows, but for the very first."""
    cells = (
        str(cell).strip() for cell in column[1 : min(HEAD, len(column) - 1)] if cell is not None
    )
    known = (cell for cell in cells if not is_marker(cell))
    return is_number(next(known, "")) and all(map(is_number, known))


def _occurs_once(column: pl.Series, cell: str) -> bool:
    return (_trimmed(column) == cell).sum() == 1


def _starts_with_units(raw: Raw) -> bool:
    """The first row has no number and nothing that another row has, and words above numbers."""
    cells = _row(raw, 0)
    if any(map(is_number, cells)):
        return False
    filled = [
        (c, cell)
        for c, cell in zip(raw.columns.values(), cells, strict=True)
        if not is_marker(cell)
    ]
    if not filled or not all(_occurs_once(column, cell) for column, cell in filled):
        return False
    if all(map(_is_unit, cells)):  # but not intervals, which are bracketed all the way down
        return not any(_is_unit(cell) for cell in _row(raw, 1) if cell)
    above_numbers = sum(_holds_numbers(column) for column, _ in filled)
    # `more,large` may open a lookup table that goes on with `2,small`.
    return above_numbers > 1 or (above_numbers == 1 and (len(filled) == 1 or raw.size > 20))


def _ends_with_totals(raw: Raw) -> bool:
    """The last row says so and holds little else, or its numbers are the sums of their columns."""
    pairs = [(c, cell) for c, cell in zip(raw.columns.values(), _row(raw, -1), strict=True) if cell]
    texts = [(column, cell) for column, cell in pairs if not is_number(cell)]
    numbers = [(column, cell) for column, cell in pairs if is_number(cell)]
    if any(_is_total(cell) and _occurs_once(column, cell) for column, cell in texts):
        empty_cells = len(pairs) < len(raw.columns)
        if len(texts) == 1 and (empty_cells or _holds_numbers(texts[0][0])):
            return True
        return any(_is_sum(*pair) for pair in numbers)
    return raw.size > 5 and len(numbers) > 1 and all(_is_sum(*pair) for pair in numbers)


def _is_sum(column: pl.Series, cell: str) -> bool:
    total = number(cell) or number(cell, ",") or 0
    for part in (column[: min(HEAD, len(column) - 1)], column[:-1]):
        values = part.cast(pl.String).str.strip_chars().str.replace(",", ".", literal=True)
        above = values.cast(pl.Float64, strict=False).drop_nulls().drop_nans().to_numpy()
        if not len(above) or total <= above.max():
            return False
    return isclose(total, above.sum(), rel_tol=1e-4)
