"""Numbers as the page and its figures show them."""

import math


def number(value: float | None, digits: int = 3) -> str:
    """At least `digits` significant digits, and no exponent in the everyday range."""
    if value is None or math.isnan(value):
        return "–"
    if isinstance(value, int) or value == 0:
        text = f"{value:,.0f}"
    elif 0.999 < value < 1:  # a score that is not perfect must not look it
        text = f"{value:.{min(6, math.ceil(-math.log10(1 - value)))}f}"
    elif 1e-5 <= abs(value) < 1e10:
        text = f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"
    else:
        text = f"{value:.{digits - 1}e}"
    return text.replace("-", "−")


def p_value(p: float) -> str:
    return "–" if math.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}"


def percent(share: float) -> str:
    """With a decimal under 3%, so that a small share does not read as none."""
    return f"{100 * share:,.{int(0 < abs(share) < 0.03)}f}%".replace("-", "−")
