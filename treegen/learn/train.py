"""The steps from a table to a tree."""

import numpy as np

from treegen.data.table import Array, Table
from treegen.errors import TreegenError
from treegen.learn import compact
from treegen.learn.c45 import finish_c45
from treegen.learn.grow import Progress, grow
from treegen.learn.grown import as_tree
from treegen.learn.kernels.entropy import fill_table
from treegen.learn.kernels.jit import is_loaded, runnable
from treegen.learn.kernels.layout import C45, COMPACT, ID3, ONE, SLACK, Settings
from treegen.learn.options import Training
from treegen.learn.thresholds import shortest_between
from treegen.learn.weights import row_weights
from treegen.schema import Schema
from treegen.tree import Tree

# Up to here, the plain kernels finish about as soon as numba would have started.
SMALL_CELLS = 10_000


def train_tree(table: Table, training: Training, progress: Progress = lambda _: None) -> Tree:
    weights = row_weights(table, training.balanced)
    fast = is_loaded() or table.size * len(table.schema.features) > SMALL_CELLS
    settings = kernel_settings(table.schema, training, int(weights.sum()), table.size, fast)
    try:
        grown, values = grow(table, weights, settings, fast, progress)
        if training.algorithm == "c45":
            return finish_c45(grown, values, table, weights, settings, fast)
    except MemoryError:
        raise TreegenError("memory") from None
    if training.algorithm == "compact":
        compact.prune_compact(grown)

    def threshold(feature: int, low: int, high: int) -> float:
        return shortest_between(values[feature].item(low - 1), values[feature].item(high - 1))

    return as_tree(grown, table.schema, threshold, grouped=training.algorithm == "compact")


def kernel_settings(
    schema: Schema, training: Training, total_weight: int, table_size: int, fast: bool
) -> Settings:
    entropy_table: Array = np.empty(table_size + 1, np.int64)
    runnable(fill_table, fast)(entropy_table)
    usual = 1 if training.algorithm == "id3" else 2 * ONE
    return Settings(
        algorithm={"id3": ID3, "c45": C45, "compact": COMPACT}[training.algorithm],
        min_weight=int(min(training.min_rows, 1 << 31) * ONE) if training.min_rows else usual,
        min_errors=SLACK,
        max_depth=int(min(1 << 62 if training.max_depth is None else training.max_depth, 1 << 62)),
        training_weight=total_weight,
        value_counts=np.array(
            [-1 if f.is_number else len(f.values) for f in schema.features], np.int64
        ),
        entropy_table=entropy_table,
        tune=compact.TUNE,
    )
