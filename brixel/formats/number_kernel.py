"""Compiled parsing of the plain numbers that make up nearly all of a large table."""

import numpy as np
from numba import njit

from brixel.spectra import Array

SPACE, PLUS, MINUS, ZERO, NINE, LOWER_E, UPPER_E = b" +-09eE"
POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])  # all exact in float64
FULL_MANTISSA = 10**17  # further decimals are beyond float64
ONE = np.uint64(1)  # unsigned positions spare every look-up a test for negative indices


@njit(cache=True, nogil=True, error_model="numpy")
def parse_lines(text: Array, starts: Array, separator: int, mark: int, values: Array) -> Array:
    """Fill a row of `values` from each start in `text`. Gives where each ends, or -1 if it failed.

    A newline must follow every start. A row fails unless its first cell is filled and all are
    plain numbers or empty. Values of up to 15 digits are exact, and longer ones are within two
    units of float64's last place. This is one function because passing `text` to others makes it
    several times slower.
    """
    rows, columns = values.shape
    ends = np.full(rows, -1)
    for row in range(rows):
        at = np.uint64(starts[row])
        for column in range(columns):
            while text[at] == SPACE:
                at += ONE
            start, negative = at, text[at] == MINUS
            at += np.uint64(negative)

            mantissa, exponent, first_digit = 0, 0, at
            while ZERO <= text[at] <= NINE and mantissa < FULL_MANTISSA:
                mantissa = mantissa * 10 + (text[at] - ZERO)
                at += ONE
            has_digits = at > first_digit
            if has_digits and text[at] == mark:
                at += ONE
                while ZERO <= text[at] <= NINE:
                    if mantissa < FULL_MANTISSA:
                        mantissa = mantissa * 10 + (text[at] - ZERO)
                        exponent -= 1
                    at += ONE

            if has_digits and (text[at] == LOWER_E or text[at] == UPPER_E):
                at += ONE
                power, direction = 0, -1 if text[at] == MINUS else 1
                at += np.uint64(text[at] == MINUS or text[at] == PLUS)
                has_digits = ZERO <= text[at] <= NINE
                while ZERO <= text[at] <= NINE and power < 100:
                    power = power * 10 + (text[at] - ZERO)
                    at += ONE
                exponent += direction * power

            if has_digits and abs(exponent) < len(POWERS_OF_TEN):
                scale = POWERS_OF_TEN[abs(exponent)]
                value = mantissa / scale if exponent < 0 else mantissa * scale
                values[row, column] = -value if negative else value
            elif at == start and column > 0:
                values[row, column] = np.nan
            else:
                break

            while text[at] == SPACE:
                at += ONE
            if column == columns - 1:
                ends[row] = at
            elif text[at] == separator:
                at += ONE
            else:
                break
    return ends
