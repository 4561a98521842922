"""Numbers as the page and its figures show them."""

import math

SCALES = {"trillion": 1e12, "billion": 1e9, "million": 1e6}


def number(value: float | None, digits: int = 3) -> str:
    """A count in full. Any other to `digits` significant ones, but for those before the point of
    a number under 10,000."""
    if value is None or math.isnan(value):
        return "–"
    size = abs(float(f"{value:.{digits}g}"))
    if isinstance(value, int) or value == 0:
        text = f"{value:,.0f}"
    elif 0.999 < value < 1:  # a score that is not perfect must not look it
        text = f"{value:.{min(6, math.ceil(-math.log10(1 - value)))}f}"
    elif not 1e-5 <= size < 1e15:
        text = f"{value:.{digits - 1}e}"
    elif size >= 1e6:
        name = next(name for name, scale in SCALES.items() if size >= scale)
        text = (
            f"{number(math.copysign(size, value) / SCALES[name], digits)}\N{NO-BREAK SPACE}{name}"
        )
    elif size >= 1e4:
        text = f"{math.copysign(size, value):,.0f}"
    else:
        text = f"{value:,.{max(0, digits - 1 - math.floor(math.log10(size)))}f}"
    return text.replace("-", "−")


def tick(value: float) -> str:
    """Short enough for an axis, and exact."""
    for sign, scale in (("", 1e15), ("T", 1e12), ("bn", 1e9), ("M", 1e6), ("k", 1e4)):
        if abs(value) >= scale:
            text = (
                f"{value / (1e3 if sign == 'k' else scale):.10g}{sign}" if sign else f"{value:.6g}"
            )
            return text.replace("-", "−")
    return f"{value:.10g}".replace("-", "−")


def p_value(p: float) -> str:
    return "–" if math.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}"


def percent(share: float) -> str:
    """With a decimal under 3%, so that a small share does not read as none."""
    return f"{100 * share:,.{int(0 < abs(share) < 0.03)}f}%".replace("-", "−")
