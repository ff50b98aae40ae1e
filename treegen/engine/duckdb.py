"""DuckDB, embedded. What does not fit its share of the memory goes to a temporary folder."""

import glob
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from treegen.database import Database
from treegen.engine.base import Engine, Source, positional
from treegen.engine.files import Files

THREAD_MEMORY = 200_000_000  # with less for each thread, DuckDB may give up instead of spilling


class Duckdb(Engine):
    matches = "regexp_matches({x}, {pattern})"

    def __init__(self, database: Database, budget: int) -> None:
        super().__init__(database)
        self.folder = Path(database.cleanup.enter_context(TemporaryDirectory(prefix="treegen-")))
        database.cleanup.callback(database.connection.close)  # before its folder goes
        ((cores,),) = database.query("SELECT current_setting('threads')")
        memory = max(budget // 2, 2 * THREAD_MEMORY)
        settings = {
            "temp_directory": self.literal(str(self.folder / "spill")),
            "memory_limit": f"'{memory}B'",
            "threads": min(cores, memory // THREAD_MEMORY),
            "preserve_insertion_order": "false",
            "autoinstall_known_extensions": "false",
            "enable_progress_bar": "false",
            "enable_external_file_cache": "false",
        }
        for name, value in settings.items():
            self._run(f"SET {name} = {value}")

    def open(self, files: Files) -> Source:
        paths = f"[{self.literals(map(glob.escape, files.paths))}]"
        if files.csv:
            columns = ", ".join(f"{c}: 'TEXT'" for c in positional(len(files.csv.types)))
            options = (
                f"auto_detect = false, header = false, skip = {files.skip}, columns = {{{columns}}}, "
                f"delim = {self.literal(files.csv.separator or ',')}, quote = '\"', escape = '\"', "
                "hive_partitioning = false"
            )
            return files.source(self.kept(f"FROM read_csv({paths}, {options})"), [])
        folders = bool(files.folder) and "=" in files.paths[0].removeprefix(files.folder or "")
        table = f"read_parquet({paths}, union_by_name = true, hive_partitioning = {folders})"
        declared = self.frame(f"DESCRIBE FROM {table}")[:, :2].rows()
        return files.source(
            f"(FROM {table} AS t({', '.join(positional(len(declared)))}))", declared
        )

    def _frame(self, sql: str) -> pl.DataFrame:
        return pl.DataFrame(self.database.connection.sql(sql))

    def kept(self, sql: str) -> str:
        name = self.new_name()
        self._run(f"CREATE TEMPORARY TABLE {name} AS {sql}")
        return name

    def release(self, relation: str) -> None:
        self._run(f"DROP TABLE {relation}")

    def batches(self, sql: str, sizes: Sequence[int]) -> Iterator[pl.DataFrame]:
        if len(sizes) == 1:
            yield self.frame(sql)
            return
        folder = self.folder / "rows"
        options = "FORMAT parquet, PARTITION_BY batch, COMPRESSION uncompressed"
        self._run(f"COPY ({sql}) TO {self.literal(str(folder))} ({options})")
        for batch in range(len(sizes)):
            part = folder / f"batch={batch}"
            yield pl.read_parquet(list(part.iterdir()), glob=False, hive_partitioning=False)
            shutil.rmtree(part)

    def _run(self, sql: str) -> None:
        with self.errors():
            self.database.connection.execute(sql)
