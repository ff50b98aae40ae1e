"""Find the files behind a path, folder or glob, and see how they are saved."""

import glob
import gzip
import zlib
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import polars as pl

from treegen.data.content import PARQUET, as_utf8
from treegen.data.delimited import read_delimited
from treegen.data.header import HEAD
from treegen.data.options import Format
from treegen.data.raw import column_names
from treegen.engine.base import Source, Type, type_of
from treegen.errors import TreegenError
from treegen.options import given

HEAD_BYTES = 1 << 22

_ONLY = "an engine reads Parquet, and CSV in UTF-8 with one character between cells."


class Files(NamedTuple):
    title: str
    paths: list[str]  # absolute
    folder: str | None  # if given one. Its subfolders such as year=2024 are columns too.
    csv: Source | None  # None for Parquet
    skip: int = 0  # the lines above a CSV file's first row

    def source(self, sql: str, declared: list[tuple[str, str]]) -> Source:
        """`declared` holds the names and types that the engine found."""
        if self.csv:
            return self.csv._replace(sql=sql)
        try:
            own = pl.read_parquet_schema(Path(self.paths[0]).open("rb"))  # noqa: SIM115
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            raise TreegenError(f"{self.paths[0]}: this Parquet file is damaged.") from None
        # DuckDB renames one of `a` and `A`, and neither engine knows a frame's categories.
        names = [*own, *(name for name, _ in declared[len(own) :])]
        types: list[Type] = [
            "category" if own.get(name) in (pl.Categorical, pl.Enum) else type_of(kind)
            for name, (_, kind) in zip(names, declared, strict=True)
        ]
        return Source(
            self.title, sql, dict(zip(column_names(self.title, names), types, strict=True))
        )


def find_files(source: str, reading: Format, known: list[str]) -> Files:
    """`known` are the column names to expect."""
    root = Path(source)
    if root.is_dir():  # Spark and others leave files such as _SUCCESS beside the data
        inside = (path.relative_to(root) for path in root.rglob("*"))
        found = [root / p for p in inside if not any(part[0] in "._" for part in p.parts)]
    else:
        found = [root] if root.exists() else list(map(Path, glob.glob(source, recursive=True)))  # noqa: PTH207
    paths = sorted(str(p.absolute()) for p in found if p.is_file() and p.stat().st_size)
    if source == "-" or root.is_fifo():
        raise TreegenError("an engine reads the table several times, so it needs a file.")
    if not paths:
        raise TreegenError(f"{source}: there is no such file, or it is empty.")
    folder = str(root.absolute()) if root.is_dir() else None

    is_parquet = _head(paths[0], 4) == PARQUET
    usable = ["--missing", "--decimal"]
    usable += [] if is_parquet else ["--separator", "--no-header", "--header-line"]
    for flag in given(reading):
        if flag not in usable:
            raise TreegenError(f"{flag} does not apply to {source}: {_ONLY}")
    if is_parquet:
        return Files(source, paths, folder, None)

    first, skip = _layout(paths[0], reading, known)
    for path in paths[1:]:
        other, lines = _layout(path, replace(reading, separator=first.separator), known)
        if (list(other.types), lines) != (list(first.types), skip):
            raise TreegenError(f"{path}: its header differs from that of {paths[0]}.")
    return Files(source, paths, folder, first._replace(title=source), skip)


def _layout(path: str, reading: Format, known: list[str]) -> tuple[Source, int]:
    """The usual reader settles the header and separator, from the first lines."""
    data = _head(path, HEAD_BYTES)
    others = (".xlsx", ".xls", ".ods", ".json", ".jsonl", ".ndjson", ".arff", ".names")
    if path.lower().removesuffix(".gz").endswith(others) or data[:4] == PARQUET:
        raise TreegenError(f"{path}: {_ONLY} All files must be of one kind.")
    lines = data.splitlines(keepends=True)[: -1 if len(data) == HEAD_BYTES else None]
    del lines[(reading.header_line or 0) + 10 * HEAD :]
    quotes = sum(line.count(b'"') for line in lines)
    while quotes % 2 and len(lines) > HEAD:  # do not stop within a cell
        quotes -= lines.pop().count(b'"')
    text = as_utf8(path, b"".join(lines), "utf-8")
    raw = read_delimited(path, text, reading, known, ())
    assert raw.separator and raw.line
    if raw.separator == " ":
        raise TreegenError(f"{path}: {_ONLY}")
    skip = raw.line(0) - 1 if raw.size else len(lines)
    types: dict[str, Type] = dict.fromkeys(raw.columns, "text")
    return Source(path, "", types, raw.separator, raw.quotes_text, raw.notes), skip


def _head(path: str, size: int) -> bytes:
    try:
        with (gzip.open if path.lower().endswith(".gz") else open)(path, "rb") as file:
            return bytes(file.read(size))
    except (OSError, EOFError, zlib.error) as error:
        raise TreegenError(f"{path}: cannot read it: {error}.") from None
