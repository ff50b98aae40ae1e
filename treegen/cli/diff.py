"""treegen diff"""

import os
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from treegen.cli.console import say_notes
from treegen.cli.terminal import has_colour, print_lines
from treegen.data.options import Format
from treegen.errors import TreegenError

if TYPE_CHECKING:
    from treegen.rules.rulelist import RuleList


class Style(StrEnum):
    text = "text"
    markdown = "markdown"
    json = "json"


def command(
    models: Annotated[
        list[str], typer.Argument(metavar="OLD NEW", help="Rules files, or REV:PATH in git.")
    ],
    reading: Format,
    data: Annotated[
        str | None, typer.Option("--data", metavar="DATA", help="Count these rows in each region.")
    ] = None,
    style: Annotated[Style, typer.Option("--format", help="How to report.")] = Style.text,
    limit: Annotated[
        int, typer.Option(min=0, metavar="N", help="List N regions, or all for 0. JSON lists all.")
    ] = 20,
) -> None:
    """List the inputs that two models answer differently.

    Exits with 0 if there are none, and with 1 if there are. It also works as git's diff driver.
    """
    from treegen.report.diff import Report, line_diff
    from treegen.rules.diff import diff_rules
    from treegen.rules.parse import parse_rules

    def report(title: str, old: "RuleList", new: "RuleList") -> bool:
        diff, impact = diff_rules(old, new), None
        if data is not None:
            from treegen.data.read import read_scoring
            from treegen.report.impact import Impact

            table = read_scoring(data, reading, [diff.new, diff.old], labels=True)
            say_notes(table.notes)
            impact = Impact(diff, table)
        found = Report(title, diff, impact, limit or None)
        print_lines(found.text(has_colour()) if style == "text" else getattr(found, style)())
        return diff.equivalent

    if len(models) == 2:
        old, new = (parse_rules(_read(name), name) for name in models)
        raise typer.Exit(0 if report(" → ".join(models), old, new) else 1)

    # git passes PATH, then FILE HASH MODE for each side, then for a rename NEW-PATH and a note.
    # It gives up on the whole diff unless its driver exits with 0.
    if len(models) == 1 and "GIT_DIFF_PATH_TOTAL" in os.environ:
        return print_lines(line_diff(models[0], "Unmerged.", ["", ""], None, style == "markdown"))
    if len(models) not in (7, 9):
        raise TreegenError("give two models, as in `treegen diff HEAD:model.rules model.rules`.")
    if style == "json":
        raise TreegenError("as git's diff driver, use --format text or markdown.")
    title, files = " → ".join(dict.fromkeys(models[::7])), [models[1], models[4]]
    texts = ["" if name == "/dev/null" else _read(name, lenient=True) for name in files]
    if "/dev/null" in files:
        note = "Model added." if files[0] == "/dev/null" else "Model deleted."
    else:
        try:
            old, new = parse_rules(texts[0], "old side"), parse_rules(texts[1], "new side")
        except TreegenError as error:
            note = f"Compared as text, because of the {error}"
        else:
            report(title, old, new)
            return None
    print_lines(line_diff(title, note, texts, limit or None, style == "markdown", has_colour()))


def _read(name: str, lenient: bool = False) -> str:
    import subprocess

    from treegen.files import read_text

    if lenient:
        return Path(name).read_text(encoding="utf-8-sig", errors="replace")
    if ":" not in name or os.path.exists(name):  # noqa: PTH110 (Path.exists can raise)
        return read_text(Path(name))
    try:
        git = ["git", "cat-file", "blob", "--", name]
        return subprocess.run(git, capture_output=True, check=True, encoding="utf-8-sig").stdout
    except subprocess.CalledProcessError as error:
        reason = " ".join(error.stderr.removeprefix("fatal: ").split())
    except OSError:
        reason = "git is not installed."
    except UnicodeDecodeError:
        raise TreegenError(f"{name}: this is not UTF-8, so it is no rules file.") from None
    raise TreegenError(f"{name}: there is no such file, and git cannot give it: {reason}")
