"""Where in the gap between two neighbouring values a threshold goes."""

import sys
from functools import lru_cache
from math import floor, inf, log10

LARGEST = sys.float_info.max


@lru_cache(maxsize=1 << 10)  # whole-number columns have few gaps, and many tests
def shortest_between(low: float, high: float) -> float:
    """The shortest decimal in the middle half of the gap, with low <= it < high. Always finite."""
    if low <= -LARGEST:
        start = -1.0 if high == inf else max(high - 2 * max(abs(high), 1), -LARGEST)
    else:
        start = low
    end = min(start + 2 * max(abs(start), 1), LARGEST) if high == inf else high
    middle, reach = start / 2 + end / 2, end / 4 - start / 4
    if reach > 0 and abs(middle) < LARGEST / 20:
        coarsest = -floor(log10(reach)) - 2
        for digits in range(max(coarsest, -307), coarsest + 4):
            threshold = round(middle, digits)
            if abs(threshold - middle) <= reach and low <= threshold < high:
                return threshold + 0.0
    return middle if start <= middle < high else start
