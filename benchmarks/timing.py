"""What the benchmarks share."""

import time


def best_time(action, repeats=5, seconds=10):
    """The least time of up to `repeats` runs. It stops early once `seconds` are spent."""
    times = []
    while len(times) < repeats and sum(times) < seconds:
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def print_table(header, rows):
    """A Markdown table, printed as its rows arrive."""
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|", flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
