"""Pick the engine for a source, and open the table in it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from treegen.data.options import Format, Roles
from treegen.database import connect, engine_of
from treegen.engine.base import Engine, Source
from treegen.engine.duckdb import Duckdb
from treegen.engine.files import find_files
from treegen.engine.options import Placement, is_spark_frame
from treegen.engine.postgres import Postgres
from treegen.engine.spark import spark_source
from treegen.errors import TreegenError
from treegen.options import given, is_url


@contextmanager
def opened(
    source: Any, reading: Format, roles: Roles, placement: Placement
) -> Iterator[tuple[Engine, Source]]:
    known = [*roles.category, *roles.number, *roles.ignore, *filter(None, [roles.label])]
    if is_url(source) and placement.engine is None:
        if engine_of(source) != "postgres":
            raise TreegenError(
                "treegen trains in no database but PostgreSQL. Export the table as Parquet."
            )
        if placement.table is None:
            raise TreegenError("say which table to train on with --table.")
        _only_cell_options(reading)
        with connect(source) as database:
            postgres = Postgres(database)
            yield postgres, postgres.open(placement.table)
    elif is_url(source) or placement.table is not None:
        raise TreegenError("a URL goes with --table, and files go with --engine. Give one of them.")
    elif is_spark_frame(source) and placement.engine != "duckdb":
        _only_cell_options(reading)
        with spark_source(source) as table:
            yield table
    else:
        if not isinstance(source, str | os.PathLike):
            raise TreegenError("this frame is in memory already. Leave the engine out.")
        files = find_files(os.fspath(source), reading, known)
        if placement.engine == "spark":
            with spark_source(files) as table:
                yield table
        else:
            with connect("duckdb://") as database:
                duckdb = Duckdb(database, placement.budget)
                yield duckdb, duckdb.open(files)


def _only_cell_options(reading: Format) -> None:
    for flag in given(replace(reading, missing=(), decimal=None)):
        raise TreegenError(f"{flag} is for files, and this table is in a database.")
