"""The band selectors on simulated spectra of the pear paper's size, against other PLS libraries.

Each peer runs the same search code with the same settings and seed, and must pick the same bands.
The searches that would keep a peer busy for minutes are shortened for all three.
"""

import os
from functools import partial
from unittest.mock import patch

import numpy as np

from benchmarks.selection_peers import Ikpls, ScikitLearnPLS, on_peer
from benchmarks.timing import best_time, report_ratio
from brixel.chemometrics.selection import BOSS, CARS, GA, MCUVE, SELECTORS, VSCAA, SiPLS
from brixel.chemometrics.selection.search import SearchSelector
from brixel.parallel import thread_count

FRUIT, BANDS = 145, 397
SEARCHES = [SiPLS(), CARS(), GA(n_runs=10), BOSS(n_subsets=100), MCUVE(), VSCAA(n_loops=10)]
PEERS = {"ikpls": Ikpls, "scikit-learn": ScikitLearnPLS}


def simulated_pears() -> tuple[np.ndarray, np.ndarray]:
    """Thirty overlapping peaks on a shifting baseline; three of them set the Brix."""
    rng = np.random.default_rng(0)
    distances = (np.linspace(0, 1, BANDS) - rng.random((30, 1))) / rng.uniform(0.01, 0.08, (30, 1))
    amounts = rng.normal(size=(FRUIT, 30))
    X = rng.normal(1, 0.05, (FRUIT, 1)) + 0.02 * amounts @ np.exp(-0.5 * distances**2)
    brix = rng.normal(10 + 0.45 * amounts[:, :3].sum(axis=1), 0.2)
    return rng.normal(X, 0.002), brix


def compare(selector: SearchSelector, X: np.ndarray, y: np.ndarray) -> None:
    """Compare on one thread, then use all. The peers have one, which suits small products best."""
    with patch.dict(os.environ, BRIXEL_THREADS="1"):
        ours_s, _ = best_time(partial(selector.fit, X, y))
    threaded_s, _ = best_time(partial(selector.fit, X, y))
    for name, backend in PEERS.items():
        peer = on_peer(selector, backend)
        peer_s, _ = best_time(partial(peer.fit, X, y), repeats=3 if ours_s < 0.05 else 1)
        if not np.array_equal(peer.get_support(), selector.get_support()):
            raise AssertionError(f"{selector} picked other bands on {name}")
        report_ratio(f"{selector}, 1 thread", ours_s, name, peer_s)
        report_ratio(f"{selector}, {thread_count()} threads", threaded_s, f"{name} on 1", peer_s)


def main() -> None:
    X, y = simulated_pears()
    for selector in SEARCHES:
        compare(selector, X, y)
    for kind in SELECTORS.values():
        seconds, fitted = best_time(partial(kind().fit, X, y))
        print(f"{fitted.label} with default settings: {seconds:.3f} s", flush=True)


if __name__ == "__main__":
    main()
