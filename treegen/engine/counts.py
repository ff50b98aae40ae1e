"""Count tables: how many rows of a node have each (feature, code, class)."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from treegen.data.table import Array
from treegen.engine.base import Engine, chunks
from treegen.engine.bins import Bins, find_bins
from treegen.engine.survey import Field, Survey, joined
from treegen.learn.thresholds import LARGEST


class Counts(NamedTuple):
    cells: Array  # rising; `Coded.split` takes them apart
    rows: Array

    def without(self, part: "Counts") -> "Counts":
        rows = self.rows.copy()
        rows[self.cells.searchsorted(part.cells)] -= part.rows
        return Counts(self.cells[rows > 0], rows[rows > 0])


class Coded:
    """The table with a small whole number for each cell: a category's code or a number's rank."""

    def __init__(self, engine: Engine, survey: Survey) -> None:
        self.engine, self.survey = engine, survey
        fields = {f"f{at}": field for at, field in enumerate(survey.fields)}
        features = dict(zip(fields, survey.schema.features, strict=True))
        numbers = {column: fields[column] for column in fields if features[column].is_number}
        limits = {
            column: field.limits for column, field in numbers.items() if field.numbers is None
        }
        self.binned = [features[column].name for column in limits]
        bins = find_bins(engine, f"({survey.rows})", limits)
        bins |= {c: _exact(c, f.numbers) for c, f in numbers.items() if f.numbers is not None}
        self.bins = {at: bins[column] for at, column in enumerate(fields) if column in bins}
        sizes = [len(bins[c].lows if c in bins else features[c].values) + 1 for c in fields]
        self.classes = len(survey.schema.classes)
        self.starts = np.cumsum([0, *sizes]) * self.classes  # of each feature's cells
        self.size = int(self.starts[-1])

    @cached_property
    def table(self) -> str:
        fields = [Field(f"f{at}") for at in range(len(self.survey.fields))]
        for at, bins in self.bins.items():
            if len(bins.keys):
                mapping = self.engine.mapping(bins.keys.tolist(), bins.codes.tolist())
                fields[at] = Field(bins.key, mapping)
        values, joins = joined(self.engine, fields)
        types = ["SMALLINT" if n < 1 << 15 else "INT" for n in np.diff(self.starts) // self.classes]
        codes = ", ".join(f"CAST({v} AS {types[at]}) AS f{at}" for at, v in enumerate(values))
        return self.engine.kept(f"SELECT y, {codes} FROM ({self.survey.rows}) AS r{joins}")

    def count(self, place: str, places: int) -> list[Counts]:
        """The table of each place, 0, 1, …, that the SQL expression `place` gives to rows."""
        engine = self.engine
        first = f"CAST(place AS {'INT' if places * self.size < 1 << 31 else 'BIGINT'}) * {self.size} + y"
        placed = f"SELECT {place} AS place, coded.* FROM {self.table} AS coded{engine.fence}"
        rows = f"(SELECT {first} AS base, placed.* FROM ({placed}) AS placed WHERE place >= 0) AS r"
        keys = [
            f"base + {start} + CAST(COALESCE(f{at}, 0) AS INT) * {self.classes}"
            for at, start in enumerate(self.starts[:-1])
        ]
        parts = [engine.frame(engine.tally(part, rows)).to_numpy() for part in chunks(keys)]
        found = np.concatenate(parts).astype(np.int64)
        cells, counts = found[found[:, 0].argsort()].T
        ends = cells.searchsorted(np.arange(places + 1) * self.size)
        return [
            Counts(
                cells[ends[at] : ends[at + 1]] - at * self.size,
                counts[ends[at] : ends[at + 1]].copy(),
            )
            for at in range(places)
        ]

    def split(self, cells: Array) -> tuple[Array, Array, Array]:
        """Where each feature's cells start, and each cell's code and class."""
        spans = cells.searchsorted(self.starts)
        codes, labels = np.divmod(cells - self.starts[:-1].repeat(np.diff(spans)), self.classes)
        return spans, codes, labels


def _exact(column: str, numbers: Array) -> Bins:
    # As in `rank_number`, -inf and the least double count as one.
    values, codes = np.unique(np.maximum(numbers, -LARGEST), return_inverse=True)
    return Bins(column, numbers, codes + 1, values, values)
