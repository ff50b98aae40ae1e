import numpy as np
from treegen.learn.kernels.layout import *

TUNE = np.array([0.1, 1, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0], float)


def prune_compact(grown):
    from treegen.learn.kernels.raising import pessimistic_errors

    nodes = grown.nodes
    counts = nodes[:, COUNTS:] / ONE
    n = counts.sum(1)
    e = n - counts.max(1)
    cost = [pessimistic_errors(a, b) + min(1, n[0] / 300) for a, b in zip(n.tolist(), e.tolist())]
    first, width = nodes[:, FIRST].tolist(), nodes[:, WIDTH].tolist()
    for i in range(len(nodes) - 1, -1, -1):
        if width[i]:
            below = sum(cost[first[i] : first[i] + width[i]])
            if below < cost[i]:
                cost[i] = below
            else:
                nodes[i, WIDTH] = 0
