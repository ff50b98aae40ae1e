"""Read a file or frame for training or for scoring."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from treegen.data.options import Format, Roles
from treegen.data.table import Array, Table
from treegen.errors import TreegenError, nearest
from treegen.rules.rulelist import RuleList
from treegen.schema import MISSING_NUMBERS, Feature, Schema

Source = Any  # a path, "-" for standard input, or a pandas or polars frame


def read_training(
    source: Source,
    reading: Format,
    roles: Roles,
    *,
    exact: bool = False,
    previous: Schema | None = None,
) -> Table:
    frame = _load(source, reading)
    label = roles.label or (previous.label if previous else frame.columns[-1])
    for name in (label, *roles.category, *roles.ignore):
        if name not in frame.columns:
            raise TreegenError(f"There is no column {name!r}. {nearest(name, frame.columns)}")
    frame = frame.filter(_texts(frame[label]).is_not_null())
    features, columns = [], {}
    for name in sorted(set(frame.columns) - {label, roles.weight, *roles.ignore}):
        numbers = None if name in roles.category else _numbers(frame[name])
        values: tuple[str, ...] = ()
        if numbers is None:
            values, columns[name] = _codes(frame[name])
        else:
            columns[name] = numbers
        features.append(Feature(name, "category" if numbers is None else "number", values))
    classes, codes = _codes(frame[label])
    weights = _numbers(frame[roles.weight]) if roles.weight else None
    return Table(Schema(label, classes, tuple(features)), len(frame), columns, codes - 1, weights)


def read_scoring(
    source: Source, reading: Format, rules: Sequence[RuleList], labels: bool = False
) -> Table:
    frame = _load(source, reading)
    features, columns = [], {}
    for name, feature in sorted({f.name: f for model in rules for f in model.tested()}.items()):
        if name not in frame.columns:
            raise TreegenError(f"There is no column {name!r}. {nearest(name, frame.columns)}")
        values: tuple[str, ...] = ()
        if not feature.is_number:
            values, columns[name] = _codes(frame[name])
        elif (numbers := _numbers(frame[name])) is not None:
            columns[name] = numbers
        else:
            raise TreegenError(f"The column {name!r} must hold numbers.")
        features.append(Feature(name, feature.kind, values))
    label, answers = rules[0].schema.label, None
    classes = tuple(sorted({name for model in rules for name in model.schema.classes}))
    if labels and label in frame.columns:
        classes, codes = _codes(frame[label], classes)
        answers = codes - 1
    return Table(Schema(label, classes, tuple(features)), len(frame), columns, answers)


def _load(source: Source, reading: Format) -> pl.DataFrame:
    if not isinstance(source, str | Path):
        return source if isinstance(source, pl.DataFrame) else pl.from_pandas(source)
    data = sys.stdin.buffer.read() if source == "-" else Path(source).read_bytes()
    text = data.decode(reading.encoding).removeprefix("\ufeff")
    for separator in ",\t":
        if separator in text.partition("\n")[0]:
            return pl.read_csv(text.encode(), separator=separator, infer_schema=False)
    words, first = text.split(), text.partition("\n")[0].split()
    if len(first) == 2 and all(map(str.isdigit, first)):
        pairs, width = list(zip(words[2::2], words[3::2], strict=True)), int(first[1])
        return pl.DataFrame([dict(pairs[at : at + width]) for at in range(0, len(pairs), width)])
    if words[0].isdigit():
        names, cells = [*words[1 : int(words[0]) + 1], "label"], words[int(words[0]) + 2 :]
    else:
        names, cells = first, words[len(first) :]
    return pl.DataFrame({name: cells[at :: len(names)] for at, name in enumerate(names)})


def _texts(column: pl.Series) -> pl.Series:
    return column.cast(pl.String).str.strip_chars().replace(["", "?"], None)


def _numbers(column: pl.Series) -> Array | None:
    if column.dtype.is_numeric():
        return column.cast(pl.Float64).to_numpy()
    texts = _texts(column)
    numbers = texts.cast(pl.Float64, strict=False)
    others = texts.filter(numbers.is_null()).drop_nulls().str.to_lowercase()
    return numbers.to_numpy() if others.is_in(MISSING_NUMBERS).all() else None


def _codes(column: pl.Series, more: Sequence[str] = ()) -> tuple[tuple[str, ...], Array]:
    texts = _texts(column)
    values = tuple(sorted({*texts.drop_nulls().unique(), *more}))
    return values, (texts.cast(pl.Enum(values)).to_physical().cast(pl.Int32) + 1).fill_null(
        0
    ).to_numpy()
