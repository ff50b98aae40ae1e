"""The hot loops: plain functions that small tables run as they are, and numba compiles for others.

All sums are whole numbers, so no result depends on the order of rows or on the thread count.
"""
