"""How to read a table. This module is light, so that the command line can import it at once."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Format:
    """How a file is saved. Every command that reads data takes these."""

    encoding: str = "utf-8"


@dataclass(frozen=True)
class Roles:
    """What each column of a training table is for."""

    label: str | None = None  # the last column, if None
    category: Sequence[str] = ()
    ignore: Sequence[str] = ()
    weight: str | None = None
