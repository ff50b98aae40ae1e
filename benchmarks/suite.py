"""A folder of data sets: NAME.csv with the label last, and index.json with the peers' results."""

import json
from pathlib import Path

from treegen.data.options import Format, Roles
from treegen.data.read import read_training


def data_sets(folder):
    """Each set's name, table and entry in the index."""
    for name, entry in json.loads(Path(folder, "index.json").read_text()).items():
        roles = Roles(category=entry["category"])
        yield name, read_training(Path(folder, f"{name}.csv"), Format(), roles), entry
