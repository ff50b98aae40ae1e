"""Time `treegen diff` on models of 5,000 rules: python benchmarks/diff.py

Each time is a whole command, start-up and parsing included.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.tree import DecisionTreeClassifier
from timing import best_time, print_table

import treegen

RULES = 5_000


def table(seed, rows, width, noise):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, width)).round(2)
    score = np.sin(x @ rng.normal(size=(width, 6)) / width**0.5 * 2).sum(axis=1)
    return x, np.where(score + rng.normal(size=rows) * noise > 0, "yes", "no")


def fitted(x, y):
    """Lowering merges a few leaves, so grow until enough rules are left."""
    leaves = RULES * 11 // 10
    while True:
        tree = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0).fit(x, y)
        model = treegen.from_sklearn(tree, [f"x{n}" for n in range(x.shape[1])])
        if len(model.rules) >= RULES:
            return model
        leaves += RULES - len(model.rules) + 50


def cases(folder):
    def saved(name, x, y):
        fitted(x, y).save(path := folder / f"{name}.rules")
        return path

    x, y = table(0, 60_600, 10, 0.7)
    old = saved("old", x[:60_000], y[:60_000])
    lines = old.read_text().splitlines()
    edited = [s.replace("then no", "then yes") if n % 50 == 0 else s for n, s in enumerate(lines)]
    (folder / "edited.rules").write_text("\n".join(edited))
    yield "1% of labels changed", old, folder / "edited.rules"
    yield "plain retrain, 1% more rows", old, saved("more", x, y)
    yield (
        "same problem, other rows",
        old,
        saved("other", *(a[-60_000:] for a in table(0, 120_000, 10, 0.7))),
    )
    for width in (4, 10, 20):
        pair = (saved(f"{width}-{seed}", *table(seed, 60_000, width, 1)) for seed in (1, 2))
        yield f"unrelated, {width} features", *pair


def measure(name, old, new):
    def run(*flags):
        command = [sys.executable, "-m", "treegen", "diff", old, new, *flags]
        return subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout

    outputs = []
    text = best_time(run, repeats=3, seconds=3)
    complete = best_time(lambda: outputs.append(run("--format", "json")), repeats=3, seconds=3)
    pairs = len(treegen.diff(treegen.load(old), treegen.load(new)).pairs)
    regions = len(json.loads(outputs[0])["regions"])
    size = f"{len(outputs[0]) / 1e6:.1f} MB"
    return name, f"{pairs:,}", f"{regions:,}", f"{text:.2f} s", f"{complete:.2f} s", size


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        header = ["Pair of models", "Disagreeing pairs", "Regions", "Text", "JSON", "JSON size"]
        print_table(header, (measure(*case) for case in cases(Path(folder))))
