"""The commands, and how every one of them ends."""

import io
import sys
from collections.abc import Callable
from functools import wraps

import typer

from treegen.errors import TreegenError

app = typer.Typer(
    help="Train a decision tree, review it as rules, and embed it as Python, C++, C or SQL.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # rich would double the time that --help takes
    pretty_exceptions_enable=False,
)


def _register(command: Callable[..., None]) -> None:
    @wraps(command)
    def guarded(**options: object) -> None:
        try:
            command(**options)
            sys.stdout.flush()
        except TreegenError as error:
            typer.echo(f"error: {error}", err=True)
            raise typer.Exit(2) from None

    app.command()(guarded)


@app.callback()
def _root() -> None:
    pass


for _command in ():
    _register(_command)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    app(prog_name="treegen")
