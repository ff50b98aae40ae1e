"""Results go to standard output. Summaries, notes and progress go to standard error."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

BAR_WIDTH = 30
QUIET_SECONDS = 0.5


def has_colour() -> bool:
    on_terminal = sys.stdout.isatty() or os.environ.get("GIT_PAGER_IN_USE") == "true"
    return on_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def print_lines(lines: Iterable[str]) -> None:
    """In batches, because standard output may be unbuffered."""
    rest = iter(lines)
    while batch := list(islice(rest, 1000)):
        sys.stdout.write("\n".join(batch) + "\n")


def say(text: str) -> None:
    print(text, file=sys.stderr)


def say_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(f"note: {note}")


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """A function that draws the share done, but only on a terminal and in a long run."""
    shown_from = time.monotonic() + QUIET_SECONDS if sys.stderr.isatty() else float("inf")

    def draw(share: float) -> None:
        if time.monotonic() > shown_from:
            bar = ("#" * int(share * BAR_WIDTH)).ljust(BAR_WIDTH, "-")
            print(f"\r{title} [{bar}] {share:4.0%}", end="", file=sys.stderr, flush=True)

    try:
        yield draw
    finally:
        if time.monotonic() > shown_from:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
