"""Rows that belong together. A grouping is a number per row, from 0 with none skipped."""

import numpy as np

from brixel.spectra import Array


def renumbered(labels: Array) -> Array:
    return np.unique(labels, return_inverse=True)[1]


def first_rows(grouping: Array) -> Array:
    return np.unique(grouping, return_index=True)[1]


def group_means(values: Array, grouping: Array) -> Array:
    counts = np.bincount(grouping)
    ordered = values[np.argsort(grouping, kind="stable")].astype(float, copy=False)
    if counts.max() == 1:
        return ordered
    return (np.add.reduceat(ordered, counts.cumsum() - counts).T / counts).T


def linked(*groupings: Array) -> Array:
    """The finest grouping that parts no group of any of those given."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = len(groupings[0])
    rows = np.tile(np.arange(size), len(groupings))
    firsts = np.concatenate([first_rows(grouping)[grouping] for grouping in groupings])
    links = coo_array((np.ones(len(rows)), (rows, firsts)), shape=(size, size))
    return connected_components(links, directed=False)[1]
