"""Data → rules, stage by stage."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from treegen.collector import collector_paused
from treegen.data.options import Format, Roles
from treegen.data.read import Source, read_training
from treegen.engine.options import Placement, check_trainable, is_spark_frame
from treegen.errors import TreegenError
from treegen.learn.grow import Progress
from treegen.learn.options import Training
from treegen.learn.train import retrain, train_tree
from treegen.options import given, is_url
from treegen.report.confusion import confusion
from treegen.rules.lower import lower
from treegen.rules.rulelist import RuleList
from treegen.schema import Row
from treegen.tree import Tree


@dataclass(frozen=True)
class Trained:
    tree: Tree
    rules: RuleList
    size: int  # of the training table
    notes: tuple[str, ...]
    rows: Callable[[], Iterable[Row]]  # the training rows, or from an engine some of them
    right: Callable[[], int]  # how many of all those rows the rules get right


@collector_paused()
def train_rules(
    source: Source,
    reading: Format,
    roles: Roles,
    training: Training,
    placement: Placement,
    previous: RuleList | None = None,
    progress: Progress = lambda _: None,
    say: Callable[[str], None] = lambda _: None,
) -> Trained:
    """`say` takes a line for each level that an engine counts."""
    if placement.engine or is_url(source) or is_spark_frame(source):
        from treegen.engine.train import train_in_engine

        check_trainable(roles, training, bool(previous))
        done = train_in_engine(source, reading, roles, training, placement, progress, say)
        rules = lower(done.tree, training.proba)
        return Trained(
            done.tree, rules, done.size, done.notes, lambda: done.sample, lambda: done.right
        )
    for flag in given(placement):
        needed = "a PostgreSQL URL" if flag == "--table" else "--engine"
        raise TreegenError(f"{flag} needs {needed}.")

    table = read_training(
        source,
        reading,
        roles,
        exact=training.algorithm == "id3",
        previous=previous.schema if previous else None,
    )
    if previous:
        tree, rules = retrain(table, training, previous, progress)
    else:
        tree = train_tree(table, training, progress)
        rules = lower(tree, training.proba)
    return Trained(
        tree, rules, table.size, table.notes, table.rows, lambda: confusion(rules, table).trace()
    )
