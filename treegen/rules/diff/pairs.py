"""Which old rule shares an input with which new rule, and answers it differently.

A set of rules is one integer with a bit for each, so that one `&` tests thousands of them.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache, reduce
from itertools import accumulate
from operator import or_
from typing import Generic, TypeVar

from treegen.rules.conditions import Box, Condition, Interval, Subset

# New rules are indexed this many at a time, which bounds the memory that the sets take.
BLOCK = 16_384

Pair = tuple[int, int]  # the indexes of an old rule and a new rule
A = TypeVar("A", bound=Hashable)


class Disagreements(Generic[A]):
    """The pairs of rules. Counting them is quick, even where listing them would not be."""

    def __init__(self, old: Sequence[tuple[Box, A]], new: Sequence[tuple[Box, A]]) -> None:
        # A rule that both sides have meets only its twin.
        keys = [[(frozenset(box.items()), answer) for box, answer in side] for side in (old, new)]
        shared = set(keys[0]).intersection(keys[1])
        self.old_only, self.new_only = (
            [number for number, key in enumerate(side) if key not in shared] for side in keys
        )
        self.old_only.sort(key=lambda number: len(old[number][0]))
        self.old, self.new = old, new
        self.count = sum(met.bit_count() for _, _, met in self._sets())

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Pair]:
        """Old rules with few conditions come first."""
        for number, block, met in self._sets():
            bits = f"{met:b}"[::-1]
            at = -1
            while (at := bits.find("1", at + 1)) >= 0:
                yield number, block[at]

    def _sets(self) -> Iterator[tuple[int, list[int], int]]:
        for start in range(0, len(self.new_only), BLOCK):
            block = self.new_only[start : start + BLOCK]
            opponents = _index([self.new[number] for number in block])
            for number in self.old_only:
                if met := opponents(*self.old[number]):
                    yield number, block, met


def _index(rules: Sequence[tuple[Box, Hashable]]) -> Callable[[Box, Hashable], int]:
    """A function that gives the rules which meet a box and do not give that answer."""
    everyone = (1 << len(rules)) - 1
    giving: defaultdict[Hashable, int] = defaultdict(int)
    having: defaultdict[str, defaultdict[Condition, int]] = defaultdict(lambda: defaultdict(int))
    for at, (box, answer) in enumerate(rules):
        bit = 1 << at
        giving[answer] |= bit
        for name, condition in box.items():
            having[name][condition] |= bit
    meeting = {name: _meeting(sets, everyone) for name, sets in having.items()}

    def opponents(box: Box, answer: Hashable) -> int:
        met = everyone ^ giving.get(answer, 0)
        for name, condition in box.items():
            if name in meeting:
                met &= meeting[name](condition)
        return met

    return opponents


def _meeting(having: dict[Condition, int], everyone: int) -> Callable[[Condition], int]:
    """For one feature: the rules that accept some value which a condition accepts."""
    untested = everyone ^ reduce(or_, having.values())
    by_code: defaultdict[int, int] = defaultdict(int)
    spans = []
    for condition, rules in having.items():
        for code in condition.codes() if isinstance(condition, Subset) else [0] * condition.unknown:
            by_code[code] |= rules
        if isinstance(condition, Interval) and condition.has_numbers:
            spans.append(condition)
    starting_below = _below([(span.low, having[span]) for span in spans])
    ending_above = _below([(-span.high, having[span]) for span in spans])

    @cache
    def meeting(condition: Condition) -> int:
        if isinstance(condition, Subset):
            return reduce(or_, (by_code[code] for code in condition.codes()), untested)
        numbers = starting_below(condition.high) & ending_above(-condition.low)
        return untested | numbers | (by_code[0] if condition.unknown else 0)

    return meeting


def _below(sets: list[tuple[float, int]]) -> Callable[[float], int]:
    """A function that gives the union of the sets whose key is below a bound."""
    sets.sort()
    keys = [key for key, _ in sets]
    unions = list(accumulate((rules for _, rules in sets), or_, initial=0))
    return lambda bound: unions[bisect_left(keys, bound)]
