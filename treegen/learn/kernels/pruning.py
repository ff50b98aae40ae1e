"""Pruning from node counts alone."""

from math import sqrt

from treegen.data.table import Array
from treegen.learn.kernels.jit import kernel
from treegen.learn.kernels.layout import (
    COST,
    COUNTS,
    FEATURE,
    FIRST,
    ONE,
    SIZE,
    SLACK,
    WIDTH,
    total_and_errors,
)

CONFIDENCE = 0.25
Z = 0.6744897502  # the normal quantile at 1 - CONFIDENCE

# What `compact` charges, in errors: for each rule at the least, for each rule per standard error
# of an average rule's errors, and for a threshold, which fits noise more easily than a category.
RULE_CHARGE, NOISE_CHARGE, THRESHOLD_CHARGE = 0.2, 0.75, 0.4
# A smaller table is more likely a list of cases than a sample, so there the charges fade.
FULLY_CHARGED_ROWS = 100


@kernel
def pessimistic_errors(rows: float, errors: float) -> float:
    """C4.5's upper confidence limit for the errors of a leaf."""
    if rows <= 0:
        return 0.0
    whole = max(errors, 1.0)
    limit = rows
    if whole + 0.5 < rows:
        rate, z2 = (whole + 0.5) / rows, Z * Z / rows
        spread = Z * sqrt(rate * (1 - rate) / rows + z2 / (4 * rows))
        limit = rows * (rate + z2 / 2 + spread) / (1 + z2)
    if errors >= 1:
        return limit
    none = rows * (1 - float(CONFIDENCE ** (1 / rows)))
    return errors + (1 - errors) * none + errors * max(limit - 1, 0.0)


@kernel
def leaf_cost(counts: Array) -> int:
    total, errors = total_and_errors(counts)
    return int(pessimistic_errors(total / ONE, errors / ONE) * ONE)


@kernel
def majority(counts: Array) -> int:
    label = 0
    for other in range(len(counts)):
        if counts[other] > counts[label] + SLACK:
            label = other
    return label


def prune_by_charge(
    nodes: Array, value_counts: Array, per_rule: int, per_threshold: int, errors: Array, seen: Array
) -> None:
    """Keep the subtree with the least sum of pessimistic errors and charges.

    Leaves each node's rules in its SIZE, and its training errors in `errors`. `seen` has a cell
    for each class.
    """
    for number in range(len(nodes) - 1, -1, -1):  # children come after their parents
        node = nodes[number]
        cost = per_threshold if node[WIDTH] and value_counts[node[FEATURE]] < 0 else 0
        rules = errors[number] = 0
        for child in range(node[FIRST], node[FIRST] + node[WIDTH]):
            cost += nodes[child, COST]
            rules += nodes[child, SIZE]
            errors[number] += errors[child]
            if nodes[child, WIDTH] == 0:
                label = majority(nodes[child][COUNTS:])
                if seen[label] == number:  # lowering will join it to its sibling
                    cost, rules = cost - per_rule, rules - 1
                seen[label] = number
        node[COST], node[SIZE] = cost, rules
        as_leaf = leaf_cost(node[COUNTS:]) + per_rule
        if rules <= 1 or as_leaf <= cost:
            node[COST], node[SIZE], node[WIDTH] = as_leaf, 1, 0
            errors[number] = total_and_errors(node[COUNTS:])[1]
