"""The view for templates/python.py.j2."""

import json
from collections.abc import Iterator, Sequence

from treegen.rules.nest import Leaf
from treegen.rules.rulelist import Rule, RuleList
from treegen.rules.write import number_text
from treegen.schema import MISSING_NUMBERS
from treegen.targets.branches import Guard, Step, steps
from treegen.targets.names import PYTHON_KEYWORDS, identifiers
from treegen.targets.options import TargetOptions

INDENT = "    "
WIDTH = 88

# The template's own names, and one that linters refuse.
_RESERVED = PYTHON_KEYWORDS | {"row", "isnan", "l"}


def view(rules: RuleList, name: str, options: TargetOptions) -> dict[str, object]:
    tested = rules.tested()
    variables = identifiers((feature.name for feature in tested), _RESERVED)
    reads, categories = [], []
    for feature in tested:
        variable, key = variables[feature.name], string(feature.name)
        if feature.is_number:
            reads.append(f"{variable} = _number(row, {key})")
        else:
            table = f"_{variable.upper().rstrip('_')}_VALUES"
            categories.append(
                _listed(f"{table} = _Category(", [key, *map(string, feature.values)], ")")
            )
            reads.append(f"{variable} = {table}[row[{key}]]")
    all_steps = list(steps(rules))
    guards = [step.item for step in all_steps if isinstance(step.item, Guard)]
    return {
        "label": string(rules.schema.label),
        "labels": _listed("LABELS = (", [*map(string, rules.schema.classes)], ")", is_tuple=True),
        "features": _listed("FEATURES = (", [string(f.name) for f in tested], ")", is_tuple=True),
        "missing": ", ".join(map(string, MISSING_NUMBERS)),
        "has_numbers": any(feature.is_number for feature in tested),
        "has_isnan": any(guard.needs_isnan for guard in guards),
        "has_proba": rules.has_proba,
        "categories": categories,
        "reads": reads,
        "body": "\n".join(_body(all_steps, variables)),
    }


def string(text: str) -> str:
    """A literal in which nothing is invisible. It is safe in a comment too."""
    literal = json.dumps(text, ensure_ascii=False)
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in literal)


def _body(all_steps: Sequence[Step], variables: dict[str, str]) -> Iterator[str]:
    for kind, depth, item, _, _ in all_steps:
        indent = INDENT * (depth + 1)
        if isinstance(item, Leaf):
            yield f"{indent}return {_answer(item.rule)}"
        elif kind == "open":
            yield _if(item, variables[item.feature.name], indent)


def _answer(rule: Rule) -> str:
    if rule.proba is None:
        return string(rule.label)
    return f"{string(rule.label)}, [{', '.join(map(repr, rule.proba))}]"


def _if(guard: Guard, variable: str, indent: str) -> str:
    if guard.operator == "in":
        values = [string(guard.feature.values[c - 1]) if c else "None" for c in guard.codes]
        if len(values) > 1:
            return _listed(f"if {variable} in {{", values, "}:", indent)
        test = f"{variable} {'==' if guard.codes[0] else 'is'} {values[0]}"
    elif guard.operator in ("known", "unknown"):
        test = "not " * (guard.operator == "known") + f"isnan({variable})"
    else:
        test = f"{variable} {guard.operator} {number_text(guard.threshold)}"
        test += f" or isnan({variable})" * guard.or_unknown
    return f"{indent}if {test}:"


def _listed(
    start: str, items: list[str], end: str, indent: str = "", is_tuple: bool = False
) -> str:
    """On one line where that fits, else an item a line, so that a new item adds one line."""
    line = f"{indent}{start}{', '.join(items)}{',' * (is_tuple and len(items) == 1)}{end}"
    if len(line) <= WIDTH:
        return line
    return "\n".join([indent + start, *(f"{indent}{INDENT}{i}," for i in items), indent + end])
