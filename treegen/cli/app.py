"""The commands, and how every one of them ends."""

import io
import sys
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from importlib.util import find_spec

import typer

from treegen.cli.groups import with_groups
from treegen.errors import TreegenError

app = typer.Typer(
    help="Train a decision tree, review it as rules, and embed it as Python, C++, C or SQL.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # rich would double the time that --help takes
    pretty_exceptions_enable=False,
)


def _register(name: str, command: Callable[..., None]) -> None:
    spread = with_groups(command)

    @wraps(spread)
    def guarded(**options: object) -> None:
        try:
            spread(**options)
            sys.stdout.flush()
        except TreegenError as error:
            typer.echo(f"error: {error}", err=True)
            raise typer.Exit(2) from None

    app.command(name)(guarded)


for _name in ("build", "predict", "eval", "verify", "diff", "show"):
    if find_spec(f"treegen.cli.{_name}"):
        _register(_name, import_module(f"treegen.cli.{_name}").command)


@app.callback()
def _root() -> None:
    pass


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    app(prog_name="treegen")
