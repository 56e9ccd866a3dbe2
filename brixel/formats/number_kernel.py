"""Compiled parsing of the plain numbers that make up nearly all of a large table."""

import numpy as np
from numba import njit

from brixel.spectra import Array

NEWLINE, RETURN, SPACE, PLUS, MINUS, ZERO, LOWER_E, UPPER_E = b"\n\r +-0eE"
POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])  # all exact in float64
MAX_DIGITS = 18  # what an int64 holds
ONE = np.uint64(1)  # unsigned positions spare every look-up a test for negative indices


@njit(cache=True, nogil=True)
def parse_lines(text: Array, separator: int, mark: int, values: Array) -> Array:
    """Fill a row of `values` from each line of `text`, and tell which rows that worked for.

    Every line ends in a newline. Values of up to 15 digits are exact, and longer ones are within
    one unit of float64's last place.
    """
    parsed = np.zeros(len(values), np.bool_)
    at = np.uint64(0)
    for row in range(len(values)):
        for column in range(values.shape[1]):
            value, at, is_plain = _number(text, at, mark)
            values[row, column] = value
            is_last = column == values.shape[1] - 1
            if not is_plain or text[at] != (NEWLINE if is_last else separator):
                break
            if is_last:
                parsed[row] = True
            else:
                at += ONE
        while text[at] != NEWLINE:
            at += ONE
        at += ONE
    return parsed


@njit(inline="always")
def _number(text: Array, at: np.uint64, mark: int) -> tuple[float, np.uint64, bool]:
    at = _skip_padding(text, at)
    start = at
    sign, at = _sign(text, at)
    mantissa, digits, at = _digits(text, at, 0)
    exponent, is_plain = 0, True
    if text[at] == mark:
        mantissa, decimals, at = _digits(text, at + ONE, mantissa)
        digits, exponent = digits + decimals, -decimals
    if at == start:
        return np.nan, at, True
    if text[at] == LOWER_E or text[at] == UPPER_E:
        power_sign, at = _sign(text, at + ONE)
        power, power_digits, at = _digits(text, at, 0)
        exponent += power_sign * power
        is_plain = 0 < power_digits < 4
    if not is_plain or digits == 0 or mantissa < 0 or abs(exponent) >= len(POWERS_OF_TEN):
        return np.nan, at, False
    scale = POWERS_OF_TEN[abs(exponent)]
    value = mantissa / scale if exponent < 0 else mantissa * scale
    return sign * value, _skip_padding(text, at), True


@njit(inline="always")
def _digits(text: Array, at: np.uint64, number: int) -> tuple[int, int, np.uint64]:
    """Append the digits at a position to a number, which becomes -1 if it grows too long."""
    count = 0
    while ZERO <= text[at] <= ZERO + 9:
        number = number * 10 + (text[at] - ZERO) if 0 <= number < 10 ** (MAX_DIGITS - 1) else -1
        count += 1
        at += ONE
    return number, count, at


@njit(inline="always")
def _sign(text: Array, at: np.uint64) -> tuple[int, np.uint64]:
    if text[at] == MINUS:
        return -1, at + ONE
    return 1, at + ONE if text[at] == PLUS else at


@njit(inline="always")
def _skip_padding(text: Array, at: np.uint64) -> np.uint64:
    while text[at] == SPACE or text[at] == RETURN:
        at += ONE
    return at
