"""A Diff as text, Markdown or JSON."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import unified_diff
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from treegen.report.wording import Ink, brief, clipped, counted, painter, percent, printable
from treegen.rules.diff import Diff, Region
from treegen.rules.write import row_text

if TYPE_CHECKING:
    from treegen.report.impact import Impact, Tally

# With the default of 20 regions, this keeps Markdown within GitHub's 65,536 characters a comment.
CELL_LENGTH = 600


class Entry(NamedTuple):
    """A region, worded for people."""

    old: str
    new: str
    when: str
    example: str
    counts: dict[str, int]


@dataclass(frozen=True)
class Report:
    title: str
    diff: Diff
    impact: "Impact | None" = None
    limit: int | None = None

    def text(self, colour: bool = False) -> Iterator[str]:
        paint = painter(colour)
        yield paint(printable(self.title), Ink.BOLD)
        yield from self.headlines()
        changes, entries, rest = self.shown()
        if changes:
            yield ""
            yield from (paint(change, Ink.YELLOW) for change in changes)
        for old, new, when, example, counts in entries:
            rows = [counted(n, "row") if k == "rows" else f"{n:,} {k}" for k, n in counts.items()]
            tally = f"  ({', '.join(rows if counts['rows'] else rows[:1])})" if counts else ""
            yield f"\n{paint(old, Ink.RED)} → {paint(new, Ink.GREEN)}{tally}"
            yield f"  if {when}"
            yield paint(f"  e.g. {example}", Ink.DIM)
        if rest:
            yield f"\n{rest}"

    def markdown(self) -> Iterator[str]:
        yield f"### {code_span(printable(self.title))}\n"
        yield "\n".join(self.headlines()) + "\n"
        changes, entries, rest = self.shown()
        if changes:
            yield "".join(f"- {code_span(clipped(change, CELL_LENGTH))}\n" for change in changes)
        if entries:
            numbers = [name.title() for name in entries[0].counts]
            yield _table_row(["Change", *numbers, "When", "Example"])
            yield _table_row(["---", *["--:"] * len(numbers), "---", "---"])
            for entry in entries:
                old, new, when, example = (code_span(clipped(t, CELL_LENGTH)) for t in entry[:4])
                counts = [f"{count:,}" for count in entry.counts.values()]
                yield _table_row([f"{old} → {new}", *counts, when, example])
            yield ""
        if rest:
            yield f"{rest}\n"

    def json(self) -> Iterator[str]:
        """Complete, with one region a line."""
        diff, impact, ranked = self.diff, self.impact, self.ranked
        head = {
            "equivalent": diff.equivalent,
            "rules": {"old": len(diff.old.rules), "new": len(diff.new.rules)},
            "schema_changes": [change._asdict() for change in diff.schema_changes],
            "data": impact and {"size": impact.size, **impact.total._asdict()},
        }
        yield json.dumps(head)[:-1] + ', "regions": ['
        for at, (region, tally) in enumerate(ranked, 1):
            old, new = region.answers
            item: dict[str, object] = {"when": region.when, "old": old.label, "new": new.label}
            if old.proba and new.proba:
                item |= {"old_proba": dict(old.proba), "new_proba": dict(new.proba)}
            item["example"] = region.example
            item |= tally._asdict() if tally else {"rows": None}
            yield json.dumps(item) + "," * (at < len(ranked))
        yield "]}"

    @cached_property
    def ranked(self) -> Sequence[tuple[Region, "Tally | None"]]:
        if self.impact is None:
            return [(region, None) for region in self.diff.regions]
        tallied = [(region, self.impact.of(region)) for region in self.diff.regions]
        return sorted(tallied, key=lambda pair: -pair[1].rows)

    def headlines(self) -> Iterator[str]:
        diff, impact = self.diff, self.impact
        if diff.equivalent:
            verdict = "Equivalent: every input gets the same answer."
        elif not diff.pairs:
            verdict = "Every input gets the same label, but only one model gives probabilities."
        elif not diff.listable:
            verdict = f"Answers change in too many places to list: {len(diff.pairs):,} pairs of rules disagree."
        else:
            verdict = f"Answers change in {counted(len(diff.regions), 'region')}."
            if kept := sum(region.old == region.new for region in diff.regions):
                verdict += f" In {kept:,} of them, only probabilities change."
        yield f"{verdict} Rules: {len(diff.old.rules):,} → {len(diff.new.rules):,}."
        if impact and diff.pairs:
            rows, fixed, broken = impact.total
            line = f"Rows affected: {rows:,} of {impact.size:,} ({percent(rows, impact.size)})"
            if impact.labelled:
                before, after = (percent(right, impact.labelled) for right in impact.right)
                line += f", {fixed:,} fixed and {broken:,} broken. Accuracy: {before} → {after}"
            yield line + "."

    def shown(self) -> tuple[list[str], list[Entry], str]:
        """The header changes and regions within the limit, and a sentence that counts the rest."""
        changes = self.diff.schema_changes
        ranked = self.ranked if self.diff.listable else []
        rest = []
        if self.limit and len(changes) > self.limit:
            rest.append(counted(len(changes) - self.limit, "more header change"))
        if self.limit and (cut := ranked[self.limit :]):
            rows = counted(sum(tally.rows for _, tally in cut if tally), "row")
            rest.append(counted(len(cut), "more region") + (f" ({rows})" if self.impact else ""))
        return (
            [str(change) for change in changes[: self.limit]],
            [self.entry(*pair) for pair in ranked[: self.limit]],
            f"… and {' and '.join(rest)}. --limit 0 lists all." if rest else "",
        )

    def entry(self, region: Region, tally: "Tally | None") -> Entry:
        box, example = region.conditions, region.example
        when = self.diff.wording(box)
        if self.limit and box:
            when = " and ".join(brief(self.diff.schema.by_name[n], c) for n, c in box.items())
        counts = {k: n for k, n in tally._asdict().items() if n is not None} if tally else {}
        old, new = map(str, region.answers)
        return Entry(old, new, when, row_text({name: example[name] for name in box}), counts)


def line_diff(
    title: str,
    note: str,
    texts: Sequence[str],
    limit: int | None,
    markdown: bool,
    colour: bool = False,
) -> list[str]:
    """For git, where one side is absent or is no model."""
    old, new = (text.splitlines() for text in texts)
    lines = [printable(line) for line in unified_diff(old, new, lineterm="", n=1)][2:]
    rest = [f"… and {counted(len(lines) - limit, 'more line')}."] if limit and lines[limit:] else []
    title, note, lines = printable(title), printable(note), lines[:limit]
    if markdown:
        lines = [clipped(line, CELL_LENGTH) for line in lines]
        fence = "``" + _fence("".join(lines))
        return [f"### {code_span(title)}\n", code_span(note), f"{fence}diff", *lines, *rest, fence]
    paint, inks = painter(colour), {"-": Ink.RED, "+": Ink.GREEN}
    return [
        paint(title, Ink.BOLD),
        note,
        *(paint(s, inks.get(s[0], Ink.DIM)) for s in lines),
        *rest,
    ]


def code_span(text: str) -> str:
    """Markdown shows a code span as it is: no link, mention, tag or emphasis."""
    fence = _fence(text)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _fence(text: str) -> str:
    return "`" + max(re.findall("`+", text), default="")


def _table_row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"
