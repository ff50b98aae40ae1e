"""How to read a table. This module is light, so that the command line can import it at once."""

from collections.abc import Sequence
from dataclasses import dataclass

from treegen.options import option


@dataclass(frozen=True)
class Format:
    """How a file is saved. Every command that reads data takes these."""

    encoding: str = option("utf-8", "The data's text encoding.", "ENC")


@dataclass(frozen=True)
class Roles:
    """What each column of a training table is for."""

    label: str | None = option(None, "The column to predict. [default: the last]", "COL")
    category: Sequence[str] = option((), "Read this column as a category. Repeatable.", "COL")
    ignore: Sequence[str] = option((), "Leave this column out. Repeatable.", "COL")
    weight: str | None = option(
        None, "A column that says how many rows each row counts for.", "COL"
    )
