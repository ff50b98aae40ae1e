"""Put two models on the same features and values, so that their conditions can be compared."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from math import inf, nextafter

from treegen.rules.conditions import Condition, Interval, subset
from treegen.rules.rulelist import RuleList
from treegen.rules.write import condition_text
from treegen.schema import Feature, Value


@dataclass(frozen=True)
class Retyped:
    """A column that one model tests as a number and the other as a category.

    Its cells fall into the listed values and, for all other numbers, the bands between the
    thresholds. Those are the values of `joint`, a category on which both models can be stated.
    """

    joint: Feature
    category: Feature
    bands: Mapping[str, Interval]
    numbers: Mapping[str, float | None]  # each joint value as a number; for a band, one inside it

    def restated(self, condition: Condition) -> Condition:
        cells: Mapping[str, Value] = self.numbers
        if not isinstance(condition, Interval):
            cells = {value: value for value in self.joint.values}
        codes = self.joint.codes
        taken = [codes[v] for v, cell in cells.items() if condition.accepts(self.category, cell)]
        return subset(taken + [0] * condition.unknown)

    def example(self, condition: Condition) -> Value:
        """A cell that both models can read, if there is one."""
        assert not isinstance(condition, Interval)
        values = condition.values(self.joint)
        for value in values:
            if self.numbers[value] is not None:
                return self.numbers[value] if value in self.bands else value
        return None if condition.unknown else values[0]


def aligned(old: RuleList, new: RuleList) -> tuple[RuleList, RuleList, dict[str, Retyped]]:
    """Both models over one list of features. Each keeps its own labels."""
    features = {**old.schema.by_name, **new.schema.by_name}
    old_tests, new_tests = ({f.name for f in rules.tested()} for rules in (old, new))
    values: dict[str, tuple[str, ...]] = {}
    retyped = {}
    for name, before in old.schema.by_name.items():
        after = features[name]
        if before.kind == after.kind:
            if before.values != after.values:
                values[name] = tuple(sorted({*before.values, *after.values}))
                features[name] = replace(after, values=values[name])
        elif name not in new_tests:
            features[name] = before
        elif name in old_tests:
            retyped[name] = _retyped(after, old) if before.is_number else _retyped(before, new)
            features[name] = retyped[name].joint

    @cache
    def restated(name: str, condition: Condition) -> Condition:
        return retyped[name].restated(condition) if name in retyped else condition

    def moved(model: RuleList) -> RuleList:
        rules = model.with_values(values).rules
        if retyped:
            boxes = ({n: restated(n, c) for n, c in rule.conditions.items()} for rule in rules)
            rules = tuple(r._replace(conditions=box) for r, box in zip(rules, boxes, strict=True))
        schema = replace(model.schema, features=tuple(features[name] for name in sorted(features)))
        return model if schema == model.schema else RuleList(schema, rules)

    return moved(old), moved(new), retyped


def _retyped(category: Feature, numeric: RuleList) -> Retyped:
    name = category.name
    taken = (rule.conditions.get(name) for rule in numeric.rules)
    edges = {-inf, inf}.union(*(c[:2] for c in taken if isinstance(c, Interval)))
    numbers = {value: _number(value) for value in category.values}
    listed = set(numbers.values())
    bands = {}
    for low, high in pairwise(sorted(edges)):
        band = Interval(low, high, False)
        inside = band.example(category)
        assert isinstance(inside, float)
        for number in (inside, inside - 0.5, (low + inside) / 2, nextafter(inside, -inf)):
            if low < number and number not in listed:
                value = "unlisted " + condition_text(Feature("number", "number"), band)
                bands[value], numbers[value] = band, number
                break
    return Retyped(Feature(name, "category", tuple(sorted(numbers))), category, bands, numbers)


def _number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if number == number else None
