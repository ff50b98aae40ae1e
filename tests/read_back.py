"""Tables as plain lists, to compare and to write."""


def cells(table):
    """Each column's values by name, the label's included."""
    rows = list(table.rows())
    columns = {name: [row[name] for row in rows] for name in table.columns}
    if table.labels is not None:
        classes = [*table.schema.classes, None]
        columns[table.schema.label] = [classes[code] for code in table.labels]
    return columns


def csv_of(separator=",", **columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def labelled(separator=",", **columns):
    """A CSV of these columns, a category `c` and a label `y`."""
    rows = range(len(next(iter(columns.values()))))
    more = {"c": ["pqr"[row % 3] for row in rows], "y": ["ab"[row % 2] for row in rows]}
    return csv_of(separator, **(columns | more))
