"""Tell a subject, whose rows must stay together, from a category that new rows will share.

Only a name says which of the two a column is. The rows say whether it matters.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from layerlab.data.explaining import explained, group_means, outcomes, standardised
from layerlab.data.table import Table

Kind = Literal["subject", "shared", "unclear"]
SUBJECTS = """
    subject subj sub patient pat pt participant person individual respondent volunteer donor proband
    user customer cust client member account household family employee student pupil child player
    athlete speaker driver borrower applicant visitor guest passenger policyholder subscriber
    device machine sensor engine vehicle animal mouse rat cow dog bird specimen session
"""
SHARED = """
    product item article sku part shop store outlet branch brand make model category type class kind
    department dept supplier vendor merchant city town village region district county country state
    province area zone zip zipcode postcode postal neighbourhood neighborhood location station
    airport route line channel genre language occupation job industry sector team currency status
"""
CODES = "id ids identifier no nr nbr num number code name label ref key uuid guid hash email idx"
OWN_CODES = {"id", "pid", "uid", "sid", "subjid", "usubjid", "mrn", "email"}  # alone, a subject's
FEWEST = 5  # subjects, for five folds
MANY = 20
TARGET_SHARE = 0.2  # of its variation, from which a subject flatters a score
ALIKE = 0.6  # share of a measurement's variation that lies between subjects
MOST_MEASURES = 30


@dataclass(frozen=True)
class Entity:
    """A column whose values each have several rows."""

    position: int
    kind: Kind
    count: int
    why: str


def named_as(name: str) -> tuple[Kind | None, bool]:
    """What a name stands for, and whether it says that the column holds codes."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.replace("#", " id ")).lower()
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z]{3})(id|no|nr)\b(?<!valid)", r" \1", spaced))
    if "".join(words) in OWN_CODES:
        return "subject", True
    ending = len(words) > 1 and words[-1] in CODES.split()
    coded = ending or (len(words) == 2 and words[0] == "id")
    things = words[:-1] if ending else words[coded:]
    if things and things[-1] in SUBJECTS.split() and (coded or len(things) == 1):
        return "subject", coded
    if things and things[-1] in SHARED.split():
        return "shared", coded
    return None, coded and bool({"id", "uuid", "guid", "key"} & {*words})


def entities(table: Table) -> Iterator[Entity]:
    evidence = _Evidence(table)
    for position, column in enumerate(table.columns):
        values = table.values[:, position]
        if column.role not in ("feature", "dropped") or column.type == "date" or column.unit:
            continue
        known = values[~np.isnan(values)]
        if np.any(known != np.floor(known)) or len(known) < len(values) / 2:
            continue
        count = len(np.unique(known))
        if FEWEST <= count < len(known) and (found := _kind(evidence, position, count)):
            yield Entity(position, found[0], count, found[1])


def _kind(evidence: "_Evidence", position: int, count: int) -> tuple[Kind, str] | None:
    column, rows = evidence.table.columns[position], len(evidence.table.rows)
    kind, coded = named_as(column.name)
    if kind == "shared":
        return ("shared", "by its name") if coded and count <= rows / 2 else None
    numbered = column.type != "category" or all(re.search(r"\d", v) for v in column.levels[:50])
    if kind == "subject" and (coded or (numbered and count >= MANY // 2)):
        matters = count <= rows / 2 or evidence.repeats_agree(position)
        return ("subject", "by its name") if matters else None
    if count < (FEWEST if kind or coded else MANY // 2) or count > rows / 1.5:
        return None
    codes = np.unique(evidence.table.values[:, position], return_inverse=True)[1]
    if not evidence.sets_target(codes):
        return None
    if column.type == "number" and not coded and evidence.is_smooth(codes):
        return None
    alike = explained(codes, evidence.measures(position))
    varying = alike[alike < 0.9999]
    if np.median(alike) >= ALIKE and (kind or (len(varying) > 1 and np.median(varying) >= ALIKE)):
        return "subject", "as the rows of each are nearly the same"
    if np.median(alike) >= ALIKE or (coded and count >= MANY) or (kind and count >= MANY):
        return "unclear", "and the rows of each have similar targets"
    return None


@dataclass(frozen=True)
class _Evidence:
    table: Table

    @cached_property
    def _outcomes(self) -> np.ndarray:
        return outcomes(self.table)

    @cached_property
    def _numbers(self) -> list[int]:
        features = self.table.positions("feature")
        return [i for i in features if self.table.columns[i].type == "number"][:MOST_MEASURES]

    def measures(self, without: int) -> np.ndarray:
        return standardised(self.table.values[:, [i for i in self._numbers if i != without]])

    def sets_target(self, codes: np.ndarray) -> bool:
        return bool(explained(codes, self._outcomes).mean() >= TARGET_SHARE)

    def repeats_agree(self, position: int) -> bool:
        """Where few values recur, whether they are the same subject again, or a reused label."""
        values = self.table.values[:, position]
        codes = np.unique(values, return_inverse=True)[1]
        again = (np.bincount(codes)[codes] > 1) & ~np.isnan(values)
        return bool(explained(codes[again], self._outcomes[again]).mean() >= TARGET_SHARE)

    def is_smooth(self, codes: np.ndarray) -> bool:
        """Whether neighbouring values go with like rows, as those of a quantity do."""
        means = group_means(codes, np.column_stack([self._outcomes, self.measures(-1)]))
        spread = means.var(axis=0)
        steps = (np.diff(means, axis=0) ** 2).mean(axis=0)[spread > 0] / spread[spread > 0]
        return bool(np.median(steps) < 1.2)  # 2 where the order means nothing
