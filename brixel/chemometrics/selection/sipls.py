"""Synergy interval PLS."""

from itertools import combinations
from math import comb

import numpy as np

from brixel.chemometrics.selection.search import Search, SearchSelector
from brixel.chemometrics.selection.training import first_lowest

MOST_COMBINATIONS = 100_000
COMBINATIONS_AT_ONCE = 4096


class SiPLS(SearchSelector):
    """Cuts the bands into equal intervals, and tries every combination of `n_chosen`."""

    label = "SiPLS"

    def __init__(self, n_intervals: int = 19, n_chosen: int = 4, max_components: int = 15) -> None:
        self.n_intervals = n_intervals
        self.n_chosen = n_chosen
        self.max_components = max_components

    def _search(self, search: Search) -> np.ndarray:
        parts = np.array_split(np.arange(search.training.bands), self.n_intervals)
        widths = [len(part) for part in parts if len(part)]
        choices = self._choices(len(widths))
        errors = [
            search.score(choices[start : start + COMBINATIONS_AT_ONCE].repeat(widths, axis=1))[0]
            for start in range(0, len(choices), COMBINATIONS_AT_ONCE)
        ]
        return choices[first_lowest(np.concatenate(errors))].repeat(widths)

    def _choices(self, intervals: int) -> np.ndarray:
        """Every combination, as a mask of intervals."""
        if self.n_chosen > self.n_intervals:
            raise self._refusal(f"cannot choose {self.n_chosen} of {self.n_intervals} intervals")
        chosen = min(self.n_chosen, intervals)
        if comb(intervals, chosen) > MOST_COMBINATIONS:
            raise self._refusal(
                f"{chosen} of {intervals} intervals make over {MOST_COMBINATIONS:,} combinations; "
                "use fewer intervals"
            )
        members = np.array(list(combinations(range(intervals), chosen)))
        choices = np.zeros((len(members), intervals), dtype=bool)
        np.put_along_axis(choices, members, True, axis=1)
        return choices
