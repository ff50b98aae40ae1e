"""Rows of cells with a separator between them.

Python's csv module says what a file means, and where it goes wrong. polars reads the large files
on which the two agree.
"""

import csv
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from io import BytesIO, TextIOWrapper
from itertools import islice

import polars as pl

from treegen.data.header import HEAD, commonest, find_header
from treegen.data.options import Format
from treegen.data.raw import Raw, Record, extent, from_records
from treegen.data.spelling import needed_mark
from treegen.errors import TreegenError
from treegen.limits import MAX_CELL_LENGTH

SEPARATORS = "\t;|,，"  # of two that fit equally well, the first is less likely to be in a value
LARGE = 20_000  # bytes

_WORD = re.compile(r'"((?:[^"]|"")*+)"(?!\S)|(\S+)')
_SEP_LINE = re.compile(rb'"?sep=([^"\r\n])"?[,;]*(?=[\r\n])', re.I)


def read_delimited(
    source: str, data: bytes, reading: Format, known: Collection[str], spelled: Collection[str]
) -> Raw:
    """`data` is UTF-8. The columns named in `spelled` stay text, even if they hold numbers."""
    separator, first = reading.delimiter, reading.header_line or 1
    if declared := _SEP_LINE.match(data):
        separator, first = separator or declared[1].decode(), reading.header_line or 2
    separator = separator or _separator(source, data, first, known)

    def rows(skip: int) -> Iterator[Record]:
        return islice(records(source, data, separator, first), skip, None)

    head = list(islice(rows(0), HEAD))
    names, skip, notes = find_header(source, head, reading, known)
    columns = None
    if len(data) > LARGE and len(names) > 1 and head[skip:]:
        columns = _read_regular(data, separator, names, head[skip:], spelled)
    if columns is None:
        raw = from_records(source, names, rows(skip))
    else:
        raw = Raw(source, columns, lambda row: next(rows(skip + row))[0])
    header = next(islice(lines(data), head[max(skip - 1, 0)][0] - 1, None))
    quotes_text = header.startswith('"') and header.rstrip().endswith('"') and b'"NA"' not in data
    quotes_text &= header.count('"') >= 2 * len(names) and _quotes_a_cell(data, head[skip:])
    return replace(raw, separator=separator, quotes_text=quotes_text, notes=notes)


def _quotes_a_cell(data: bytes, body: list[Record]) -> bool:
    return any('"' in line for line in islice(lines(data), body[0][0] - 1, HEAD)) if body else False


def lines(data: bytes) -> Iterator[str]:
    return TextIOWrapper(BytesIO(data), "utf-8", newline="")


def records(source: str, data: bytes, separator: str, first: int = 1) -> Iterator[Record]:
    """The rows from line `first` on, but for blank lines."""
    rest = islice(lines(data), max(first - 1, 0), None)
    if separator == " ":
        for number, line in enumerate(rest, first):
            if cells := words(line):
                yield number, cells
        return
    ended = False

    def watched() -> Iterator[str]:
        nonlocal ended
        yield from rest
        ended = True

    # Not strict, which would refuse a space after a closing quote.
    reader = csv.reader(watched(), delimiter=separator, skipinitialspace=True)
    number = first
    try:
        for cells in reader:
            if ended:
                raise TreegenError(f"{source}, line {number}: a double quote is never closed.")
            if cells[1:] or cells == [""] or extent(cells):
                yield number, cells
            number = first + reader.line_num
    except csv.Error:
        raise TreegenError(
            f"{source}, line {number}: a double quote is never closed, or a cell is longer than "
            f"the limit of {MAX_CELL_LENGTH:,} characters."
        ) from None


def words(line: str) -> list[str]:
    if '"' not in line:
        return line.split()
    return [bare or quoted.replace('""', '"') for quoted, bare in _WORD.findall(line)]


def _separator(source: str, data: bytes, first: int, known: Collection[str]) -> str:
    """The one that cuts the most of the first rows into equally many cells."""

    def head(separator: str) -> list[list[str]]:
        rows: list[list[str]] = []
        try:
            for _, cells in islice(records(source, data, separator, first), HEAD):
                rows += [cells] * bool(extent(cells))
        except TreegenError:
            pass  # it is raised again if this separator is chosen
        return rows

    def fit(rows: list[list[str]]) -> float:
        width = commonest(len(row) for row in rows if row[1:])
        return sum(len(row) == width for row in rows) / max(len(rows), 1)

    start = list(islice(lines(data), max(first - 1, 0), max(first - 1, 0) + HEAD))
    if start and start[0].strip() in known and len(known) <= 2:  # a single column
        return ","
    text = "".join(start)
    fits = {separator: fit(head(separator)) for separator in SEPARATORS if separator in text}
    best = max(fits, key=fits.__getitem__, default=",")
    spaced = head(" ")
    width = commonest(map(len, spaced))
    header = next((row for row in spaced if len(row) == width), [])
    if width > 1 and fit(spaced) > fits.get(best, 0) and best not in "".join(header):
        return " "
    return best if fits.get(best) else ","


def _read_regular(
    data: bytes, separator: str, names: list[str], body: list[Record], spelled: Collection[str]
) -> dict[str, pl.Series] | None:
    """The columns, or None if the file needs a closer look."""
    if separator == " " or not separator.isascii():
        return None
    above = "".join(islice(lines(data), body[0][0] - 1))
    if above.count("\r") != above.count("\r\n"):
        return None
    # Only a column with decimals is sure to hold no codes, whose spelling matters.
    decimals = {
        name
        for at, name in enumerate(names[:-1])
        if name not in spelled and any(needed_mark(r[at]) == "." for _, r in body[:20] if r[at:])
    }
    for floats in (decimals, set()) if decimals else (decimals,):
        try:
            frame = pl.read_csv(
                data,
                has_header=False,
                skip_lines=body[0][0] - 1,
                separator=separator,
                schema={name: pl.Float64 if name in floats else pl.String for name in names},
            )
        except pl.exceptions.PolarsError:
            continue
        return _checked(frame, data, len(above.encode()), separator)
    return None


def _checked(
    frame: pl.DataFrame, data: bytes, start: int, separator: str
) -> dict[str, pl.Series] | None:
    """polars fills up short rows and blank lines, and keeps the quotes that follow a space."""
    tail = data[-1000:]
    blank_lines = tail[len(tail.rstrip(b"\r\n")) :].count(b"\n") - 1
    frame = frame.head(len(frame) - max(blank_lines, 0))
    quoted = data.find(b'"', start) >= 0
    texts = pl.col(pl.String).str
    if quoted and frame.select(pl.any_horizontal(texts.contains('"', literal=True).any())).item():
        if b' "' in data or b'" ' in data:
            return None
    if frame[:, -1].has_nulls():
        between = data.count(separator.encode(), start)
        if quoted:
            inside = texts.count_matches(separator, literal=True).sum()
            between -= sum(frame.select(inside).row(0))
        if between != len(frame) * (frame.width - 1):
            return None
    return frame.to_dict()
