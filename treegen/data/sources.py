"""Open a path, standard input or a frame, and hand it to the reader for its format."""

import gzip
import json
import os
import re
import sys
import zlib
from collections.abc import Collection
from io import BytesIO
from pathlib import Path
from typing import Any

import polars as pl

from treegen.data.declared import read_arff, read_c45
from treegen.data.delimited import lines, read_delimited
from treegen.data.excel import sheet_records
from treegen.data.frames import from_frame, from_polars
from treegen.data.header import HEAD, find_header
from treegen.data.layouts import read_layout
from treegen.data.options import Format
from treegen.data.raw import Raw, extent, from_records
from treegen.data.tidy import tidied
from treegen.errors import TreegenError
from treegen.limits import MAX_BYTES, MAX_ROWS

Source = Any  # a path, "-" for standard input, or a pandas or polars frame

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_is_arff = re.compile(rb"(?:\s++|%[^\r\n]*+)*+@relation\s", re.I).match
_is_json = re.compile(rb'\s*+(\[\s*+)?\{\s*+"').match


def load(
    source: Source,
    reading: Format,
    known: Collection[str] = (),
    spelled: Collection[str] = (),
    labels: Collection[str] | None = None,
) -> Raw:
    """`known` are the column names to expect, and `spelled` those that must stay text.

    For scoring, `labels` are the models' label names.
    """
    if not isinstance(source, str | os.PathLike):
        raw = from_frame(source)
    else:
        raw = _read_file(os.fspath(source), reading, known, spelled, labels)
    if raw.size > MAX_ROWS:
        raise TreegenError(f"{raw.source}: {raw.size:,} rows, and the limit is {MAX_ROWS:,}.")
    return raw


def _read_file(
    path: str,
    reading: Format,
    known: Collection[str],
    spelled: Collection[str],
    labels: Collection[str] | None,
) -> Raw:
    source = "Standard input" if path == "-" else path
    data = _read_bytes(path, source)
    if data.startswith(_WORKBOOKS):
        records, notes = sheet_records(source, data, reading.sheet)
        records = records[max((reading.header_line or 1) - 1, 0) :]
        records = [record for record in records if extent(record[1])]
        names, skip, more = find_header(source, records[:HEAD], reading, known)
        return tidied(from_records(source, names, records[skip:], notes=(*notes, *more)), labels)
    if reading.sheet is not None:
        raise TreegenError(f"{source}: --sheet is for workbooks, and this is none.")
    if data.startswith(b"PAR1") and data.endswith(b"PAR1"):
        try:
            return from_polars(source, pl.read_parquet(data))
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
            raise TreegenError(f"{source}: this Parquet file is damaged.") from None
    data = _as_utf8(source, data, reading.encoding)
    stem, suffix = os.path.splitext(re.sub(r"(?i)\.gz$", "", path))  # noqa: PTH122
    if suffix.lower() == ".names":
        if not (cases := _beside(stem, ".data")):
            raise TreegenError(f"{source}: its rows belong in {stem}.data, which is not there.")
        return read_c45(source, data, cases, _read_text(cases, reading))
    if suffix.lower() == ".arff" or _is_arff(data):
        return read_arff(source, data)
    if _is_json(data):
        return _read_json(source, data)
    if not (reading.no_header or reading.header_line or reading.separator):
        if suffix.lower() in (".data", ".test", ".cases") and (header := _beside(stem, ".names")):
            return read_c45(header, _read_text(header, reading), source, data)
        if raw := read_layout(source, data):
            return raw
    return tidied(read_delimited(source, data, reading, known, spelled), labels)


def _read_bytes(path: str, source: str) -> bytes:
    try:
        if path == "-":
            data = sys.stdin.buffer.read()
        else:
            data = Path(path).read_bytes()
        if data.startswith(b"\x1f\x8b"):
            unpacked = BytesIO()
            with gzip.open(BytesIO(data)) as packed:
                while unpacked.write(packed.read(1 << 24)):
                    if unpacked.tell() > MAX_BYTES:
                        raise TreegenError(f"{source}: the limit is {MAX_BYTES:,} bytes, unpacked.")
            data = unpacked.getvalue()
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise TreegenError(f"{source}: this gzip file is damaged or cut short.") from None
    except OSError as error:
        raise TreegenError(f"{source}: cannot read it: {error.strerror}.") from None
    return data


def _read_text(path: str, reading: Format) -> bytes:
    return _as_utf8(path, _read_bytes(path, path), reading.encoding)


def _as_utf8(source: str, data: bytes, encoding: str) -> bytes:
    remedy = "If it is text, name its encoding with --encoding, such as gb18030, utf-16 or cp1252."
    try:
        if encoding != "utf-8" or not data.isascii():
            data = data.decode(encoding).removeprefix("\ufeff").encode()
    except LookupError:
        raise TreegenError(f"--encoding: there is no text encoding {encoding!r}.") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise TreegenError(f"{source}, line {line}: this is not {encoding}. {remedy}") from None
    if (at := data.find(b"\0")) >= 0:
        line = data.count(b"\n", 0, at) + 1
        raise TreegenError(f"{source}, line {line}: a zero byte, as in a binary file. {remedy}")
    return data


def _beside(stem: str, suffix: str) -> str | None:
    endings = (suffix, suffix.upper(), suffix.title(), suffix + ".gz")
    return next((stem + ending for ending in endings if Path(stem + ending).is_file()), None)


def _read_json(source: str, data: bytes) -> Raw:
    """One object a line, or an array of objects."""
    is_array = data[:100].lstrip().startswith(b"[")
    try:
        frame = (pl.read_json if is_array else pl.read_ndjson)(data, infer_schema_length=None)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        where = source
        for number, line in enumerate(() if is_array else lines(data), 1):
            if line.strip() and not _is_object(line):
                where = f"{source}, line {number}"
                break
        raise TreegenError(f"{where}: expected one JSON object for each row.") from None
    return from_polars(source, frame)


def _is_object(line: str) -> bool:
    try:  # `int` refuses NaN and Infinity, which are not JSON
        return isinstance(json.loads(line, parse_constant=int), dict)
    except (ValueError, RecursionError):
        return False
