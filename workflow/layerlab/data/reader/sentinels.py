"""Numbers that stand for "no value", such as -999."""

import numpy as np

from layerlab.data.reader.doubt import Doubt

_REPEATS = [digit * n for digit in "789" for n in range(3, 11)]
_SIZES = [
    *map(float, ["97", "98", *_REPEATS]),
    *(float("9" * n + end) for n in range(2, 10) for end in ("", "7", "8", ".9", ".99")),
]
CODES = frozenset(
    [*_SIZES, *(-size for size in _SIZES), -9, -77, -88, -200, -999.25]
    + [limit for bits in (15, 31) for limit in (-(2**bits), 2**bits - 1, 2 ** (bits + 1) - 1)]
)
PLAUSIBLE = (-9, -77, -88, -200)  # as amounts too


def missing_codes(values: np.ndarray, real: np.ndarray) -> list[float]:
    """The customary codes that lie apart from all other values. Those in `real` never count."""
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    if low not in CODES and high not in CODES and not _is_round_loss(low):
        return []
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    suspect = np.isin(distinct, [*CODES]) & ~np.isin(distinct, real)
    if len(ordinary := np.flatnonzero(~suspect)) < 2:
        return []
    first, last = ordinary[0], ordinary[-1]
    rest = distinct[first : last + 1]
    quartiles = np.quantile(values[(values >= rest[0]) & (values <= rest[-1])], [0.25, 0.75])
    # From the inside out, as a real 99 can lie next to the code 999.
    while first and not _lies_apart(distinct[first - 1], counts[:first].sum(), rest, quartiles):
        first -= 1
        rest = distinct[first : last + 1]
    while last + 1 < len(distinct) and not _lies_apart(
        distinct[last + 1], counts[last + 1 :].sum(), rest, quartiles
    ):
        last += 1
        rest = distinct[first : last + 1]

    low = rest[0]
    alone = len(rest) > 10 and counts[first] >= 3 and rest[1] - low > 3 * (rest[-1] - rest[1])
    if alone and _is_round_loss(low) and low not in real:
        raise Doubt(
            values == low,
            f"recurs {counts[first]:,} times, far below all other values, and could mean that "
            f"there is none. Set `missing: [{low:.0f}]` or `not_missing: [{low:.0f}]`.",
        )
    return [*distinct[:first].tolist(), *distinct[last + 1 :].tolist()]


def _is_round_loss(value: float) -> bool:
    return bool(-np.inf < value < 0 and value % 50 == 0)


def _lies_apart(code: float, rows: int, rest: np.ndarray, quartiles: np.ndarray) -> bool:
    gap, span = max(rest[0] - code, code - rest[-1]), rest[-1] - rest[0]
    middle = quartiles[1] - quartiles[0]
    if code < 0 <= rest[0] and code not in PLAUSIBLE:
        return rows > 1 or gap > span
    if rows == 1:
        return bool(abs(code) > 199 and gap > 10 * span)
    if code < 0:
        return bool(gap > 2 * span or (rest[0] >= 0 and gap > middle / 2))
    if np.mean(np.isclose(rest % 10, 9) | np.isclose(rest % 1, 0.99)) > 0.4:
        return False  # prices, which end in nines
    # A long tail can end in a cap, as incomes do at 99999.
    long_tail = rest[-1] > quartiles[1] + 3 * middle
    return bool(gap > (3 if long_tail else 1) * span)
