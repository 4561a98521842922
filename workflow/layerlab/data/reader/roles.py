"""Which columns are no features, and what kind of task a target sets."""

import re
from dataclasses import replace

import numpy as np

from layerlab import limits
from layerlab.data.reader.spelling import NOT_A_NUMBER, folded, words
from layerlab.data.table import Column
from layerlab.errors import LayerlabError

IDENTIFYING = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|idx|rowid|rownum)$|[\W_]key$|^id[\W_]|^(row|index|unnamed: 0)$)"
    r"|[a-z](Id|ID)$|\w ?#$|^__index_level_\d+__$"
)
NUMBERING = re.compile(r"(?i)(^|[\W_])(no|nr|num|number|index|key)\.?$")
MANY = 20  # distinct values
COUNTING = re.compile(r"(?i)^(n|nb|num|number|no)[\W_]+\w|(?-i:^(n|num)[A-Z])")
COUNTS = {"count", "counts", "cnt", "visits", "claims", "goals", "children", "quantity", "qty"}
CLASSES = {
    *("class", "label", "category", "type", "kind", "code", "group", "cluster", "digit"),
    *("grade", "stage", "level", "quality", "rating", "severity", "status", "species"),
}


def screened(column: Column, values: np.ndarray, has_header: bool) -> Column:
    """The column, dropped with a reason if a network could only memorise it."""
    known = values[~np.isnan(values)]
    distinct = len(np.unique(known))

    def dropped(reason: str) -> Column:
        return replace(column, role="dropped", reason=reason)

    if distinct == 0:
        return dropped("empty")
    if distinct == 1 and (len(known) == len(values) or column.type != "category"):
        return dropped("constant")
    if column.type == "category":
        if _is_prose(column, known):
            return replace(dropped("free text"), type="text")
        if distinct > max(MANY, len(known) / 2) or distinct == len(values):
            return replace(dropped(f"an identifier: {distinct:,} distinct names"), type="text")
    whole = column.type == "number" and bool(np.all(known == np.floor(known)))
    if whole and _is_counter(column.name, known, distinct):
        return dropped("a row counter")
    if whole and has_header and column.name == "column 0" and distinct >= min(MANY, len(values)):
        return dropped("an index: the first column, whole numbers, and no name")
    if (whole or column.type == "category") and distinct >= min(MANY, len(values)):
        numbered = NUMBERING.search(column.name) and distinct > 0.95 * len(known)
        if IDENTIFYING.search(column.name) or numbered:
            return dropped(f"an identifier, by its name and its {distinct:,} distinct values")
    return column


def _is_prose(column: Column, codes: np.ndarray) -> bool:
    counts = np.bincount(codes.astype(int), minlength=len(column.levels))
    real = [
        i
        for i, level in enumerate(column.levels[:1000])
        if counts[i] and level.lower() not in NOT_A_NUMBER
    ]
    if len(real) < 5:
        return False
    words = np.mean([len(column.levels[i].split()) for i in real])
    return bool(words >= 4 and np.median(counts[real]) < 5)


def _is_counter(name: str, known: np.ndarray, distinct: int) -> bool:
    steps = np.diff(known)
    if distinct == len(known) >= 10:
        gapless = np.ptp(known) == distinct - 1
        # A table can also be sorted by a real quantity, such as a salary.
        counting = np.median(np.abs(steps)) <= 3 or name.startswith("column ")
        return bool(gapless or (counting and (np.all(steps > 0) or np.all(steps < 0))))
    # A counter that starts again in each class; an hour of the day has few values and no such name.
    named = IDENTIFYING.search(name) or NUMBERING.search(name)
    return bool(named and distinct >= 10 and np.mean(steps == 1) > 0.8)


def as_target(column: Column, values: np.ndarray, task: str) -> tuple[Column, np.ndarray]:
    """The target with its classes numbered, if it has any."""
    known = ~np.isnan(values)
    distinct, codes, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    where = f"data.target: column {column.name!r}"
    if len(distinct) < 2:
        only = "no values" if not len(distinct) else "only one class or value"
        raise LayerlabError(f"{where} has {only}, so there is nothing to predict.")
    if column.type == "date" or (column.type == "category" and task == "regression"):
        example = f" such as {column.levels[0]!r}" if column.levels else ""
        kind = "dates" if column.type == "date" else "names"
        raise LayerlabError(f"{where} holds {kind}{example}, which regression cannot predict.")

    reason = "set by `data.task`"
    if task == "auto":
        classes = column.type == "category" or _numbers_are_classes(distinct, counts)
        reason = f"inferred from {len(distinct):,} distinct "
        reason += "names" if column.type == "category" else "numbers"
        said = words(column.name)
        if classes and column.type == "number" and len(distinct) > 2 and not said & CLASSES:
            if said & COUNTS or COUNTING.search(column.name) or column.unit:
                classes, reason = False, "inferred from its name or unit (`task` overrules)"
            elif _thins_out(distinct, counts):
                raise LayerlabError(
                    f"{where} holds whole numbers from {distinct[0]:.0f} to {distinct[-1]:.0f} "
                    "that thin out as counts do, but they could be classes. Set "
                    "`task: regression` or `task: classification`."
                )
        task = "classification" if classes else "regression"
    column = replace(column, role="target", reason=f"{task}, {reason}{_remarks(column)}")
    if task == "regression":
        return column, values

    if len(distinct) > limits.CLASSES:
        raise LayerlabError(
            f"{where} has {len(distinct):,} classes, and the limit is {limits.CLASSES}. "
            "Check the target, merge classes or, if it holds amounts, set `task: regression`."
        )
    levels = column.levels or [folded(repr(float(number))) for number in distinct]
    values = values.copy()
    values[known] = codes
    return replace(column, type="category", levels=levels), values


def _remarks(column: Column) -> str:
    """What its reason says beyond that it holds numbers or names."""
    parts = column.reason.split("; ")
    return "".join(f"; {p}" for p in parts if not re.fullmatch(r"numbers|\S+ distinct names", p))


def _thins_out(distinct: np.ndarray, counts: np.ndarray) -> bool:
    """Whether the rows per value rise to one peak and fall to a thin tail, give or take chance."""
    fewest = 4 if distinct[0] == 0 else 6
    tail = counts.max() / (3 if len(distinct) > 5 else 5 if len(distinct) == 5 else 15)
    if distinct[0] < 0 or len(distinct) < fewest or counts[-1] > tail:
        return False
    rows = counts[1:] if distinct[0] == 0 else counts  # zeros are often in excess
    peak = int(rows.argmax())
    roots = np.sqrt(rows)  # whose noise is about a half
    slopes = roots[peak:], roots[: peak + 1][::-1]
    smooth = all(np.all(slope - np.minimum.accumulate(slope) < 1.5) for slope in slopes)
    # A rating has a peak too, but is not bunched against zero.
    near_zero = distinct[0] <= 1 and counts.argmax() < len(counts) / 2
    return bool(smooth and near_zero)


def _numbers_are_classes(distinct: np.ndarray, counts: np.ndarray) -> bool:
    if len(distinct) == 2:
        return True
    if np.any(distinct % 1) or counts.mean() < 5 or np.ptp(distinct) > 3 * len(distinct):
        return False
    numbered = distinct[0] in (0, 1) and np.ptp(distinct) == len(distinct) - 1
    balanced = counts.min() >= counts.max() / 2
    return bool(len(distinct) <= 12 or (len(distinct) <= 50 and numbered and balanced))
