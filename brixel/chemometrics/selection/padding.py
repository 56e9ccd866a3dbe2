"""Arrays laid out as the compiled loops need them."""

import numpy as np

# The compiled loops work on this many numbers at a time.
LANES = 8


def aligned_zeros(size: int) -> np.ndarray:
    """Starts on a cache line, so that no load of LANES numbers straddles two."""
    memory = np.zeros(size + LANES)
    start = -(memory.ctypes.data // memory.itemsize) % LANES
    return memory[start : start + size]


def round_up(size: int, multiple: int = LANES) -> int:
    return -(-size // multiple) * multiple


def padded(matrix: np.ndarray, multiple: int = LANES) -> np.ndarray:
    """A copy widened to a multiple by columns of zeros."""
    rows, columns = matrix.shape
    wider = aligned_zeros(rows * round_up(columns, multiple)).reshape(rows, -1)
    wider[:, :columns] = matrix
    return wider
