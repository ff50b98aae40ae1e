"""Data → rules, stage by stage."""

from dataclasses import dataclass

from treegen.collector import collector_paused
from treegen.data.options import Format, Roles
from treegen.data.read import Source, read_training
from treegen.data.table import Table
from treegen.learn.grow import Progress
from treegen.learn.options import Training
from treegen.learn.train import retrain, train_tree
from treegen.rules.lower import lower
from treegen.rules.rulelist import RuleList
from treegen.tree import Tree


@dataclass(frozen=True)
class Trained:
    table: Table
    tree: Tree
    rules: RuleList


@collector_paused()
def train_rules(
    source: Source,
    reading: Format,
    roles: Roles,
    training: Training,
    previous: RuleList | None = None,
    progress: Progress = lambda _: None,
) -> Trained:
    table = read_training(
        source,
        reading,
        roles,
        exact=training.algorithm == "id3",
        previous=previous.schema if previous else None,
    )
    if previous:
        return Trained(table, *retrain(table, training, previous, progress))
    tree = train_tree(table, training, progress)
    return Trained(table, tree, lower(tree, training.proba))
