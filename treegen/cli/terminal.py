"""What commands print on standard output."""

import os
import sys
from collections.abc import Iterable
from itertools import islice


def has_colour() -> bool:
    on_terminal = sys.stdout.isatty() or os.environ.get("GIT_PAGER_IN_USE") == "true"
    return on_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def print_lines(lines: Iterable[str]) -> None:
    """In batches, because standard output may be unbuffered."""
    rest = iter(lines)
    while batch := list(islice(rest, 1000)):
        sys.stdout.write("\n".join(batch) + "\n")
