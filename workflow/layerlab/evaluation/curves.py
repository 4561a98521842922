"""Error against depth and width, and what each curve shows."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from layerlab.evaluation.effects import grouped, recipe_of
from layerlab.evaluation.findings import Curve, Effect, Finding, NetworkSummary, Point, Step, Trend
from layerlab.evaluation.scoreboard import Scoreboard
from layerlab.evaluation.statistics import ALPHA, hochberg

Networks = Mapping[str, NetworkSummary]
EQUAL_SIZE = 1.25  # largest over smallest parameter count: two budgets met within 10% each
SHORTEST_STRETCH = 1.4  # last over first place, of a stretch that can show anything
MANY_SPLITS = 25  # past which repeats narrow an interval no further


def point(at: int | str, own: Sequence[str], leader: Sequence[str], board: Scoreboard) -> Point:
    gap, error = board.gap(own, leader), board.mean(*own)
    low, high = (error + end - gap.mean for end in (gap.low, gap.high))
    return Point(at=at, model=own[0], error=error, low=np.maximum(low, 0), high=high)


def step(before: Point, after: Point, board: Scoreboard) -> Step:
    """Its fall is that between the points, even where one has splits that the other lacks."""
    gap, fall = board.gap(before.model, after.model), before.error - after.error
    low, high = (fall + end - gap.mean for end in (gap.low, gap.high))
    return Step(before=before, after=after, mean=fall, low=low, high=high, p=gap.p)


def finding(one: Step, margin: float) -> Finding:
    """A gain that is sure to be under the margin is flat, however sure it is to be above zero."""
    if one.high <= margin:
        return "hurts" if one.p < ALPHA and one.mean < -margin else "flat"
    return "helps" if one.p < ALPHA and one.mean > 0 else "unclear"


def curves(networks: Networks, best: str, board: Scoreboard) -> list[Curve]:
    """For each factor, of the way of training with the most shapes among those that vary it."""

    def lowest(names: Sequence[str]) -> float:
        return min(np.nan_to_num(board.mean(n), nan=np.inf) for n in names)

    found: list[Curve] = []
    for peers in sorted(grouped(networks, recipe_of), key=lambda own: (-len(own), lowest(own))):
        covered = {curve.factor for curve in found}
        if len(covered) < 2:
            own = _curves({name: networks[name] for name in peers}, best, board)
            found += [curve for curve in own if curve.factor not in covered]
    return sorted(found, key=lambda curve: (curve.held, curve.level))


def _curves(alike: Networks, best: str, board: Scoreboard) -> Iterator[Curve]:
    even = {name: facts for name, facts in alike.items() if len(set(facts.layers)) == 1}
    lines: list[tuple[Any, Any, list[str]]] = [
        *(("depth", "parameters", names) for names in _of_equal_size(alike)),
        *(("depth", "width", names) for names in grouped(even, lambda facts: facts.width)),
        *(("width", "depth", names) for names in grouped(alike, lambda facts: len(facts.layers))),
    ]
    for factor, held, names in lines:
        places = {getattr(alike[name], factor): name for name in reversed(names)}
        if len(places) > 1:
            level = round(np.median([getattr(alike[name], held) for name in places.values()]))
            points = [point(at, [n], [best], board) for at, n in sorted(places.items())]
            yield Curve(factor=factor, held=held, level=level, points=points)


def _of_equal_size(networks: Networks) -> Iterator[list[str]]:
    """Sets of about one size and several depths, each with its most typical sizes first."""
    size = {name: facts.parameters for name, facts in networks.items()}
    left = list(networks)

    def depths(names: list[str]) -> int:
        return len({networks[name].depth for name in names})

    while left:
        windows = [[n for n in left if size[a] <= size[n] <= EQUAL_SIZE * size[a]] for a in left]
        if depths(window := max(reversed(windows), key=depths)) < 2:
            return
        middle = np.median([size[name] for name in window])
        yield sorted(window, key=lambda name: abs(size[name] - middle))
        left = [name for name in left if name not in window]


@dataclass(frozen=True)
class Reading:
    """What it takes to read a curve."""

    board: Scoreboard
    margin: float
    rows: int
    folds: int  # splits that a repeat adds; 0 if repeats test the same rows

    def effects(self, found: Sequence[Curve]) -> list[Effect]:
        """Of width where the error is lowest, and of depth at equal size if that was tried."""

        def lowest(curve: Curve) -> float:
            return min(np.nan_to_num(point.error, nan=np.inf) for point in curve.points)

        orders: dict[str, Callable[[Curve], tuple[float, ...]]] = {
            "width": lambda curve: (lowest(curve),),
            "depth": lambda curve: (curve.held == "width", -len(curve.points), lowest(curve)),
        }
        read = [
            min(own, key=order)
            for factor, order in orders.items()
            if (own := [curve for curve in found if curve.factor == factor])
        ]
        steps = [
            (curve.factor, step(a, b, self.board))
            for curve in read
            for a, b in itertools.combinations(curve.points, 2)
        ]
        by_factor = defaultdict(list)
        for (factor, one), p in zip(steps, hochberg([s.p for _, s in steps]), strict=True):
            by_factor[factor].append(one.model_copy(update={"p": float(p)}))
        return [self._effect(curve, by_factor[curve.factor]) for curve in read]

    def _effect(self, curve: Curve, steps: list[Step]) -> Effect:
        def shown(kind: Finding) -> list[Step]:
            return [one for one in steps if finding(one, self.margin) == kind]

        def most_from(start: Point) -> Step | None:
            """The step onwards that could gain the most, if the curve goes on for long enough."""
            onwards = [one for one in steps if one.before == start]
            short = start != first and int(last.at) < SHORTEST_STRETCH * int(start.at)
            return None if short else max(onwards, key=lambda one: np.fmax(one.high, one.mean))

        def flat_from(start: Point) -> bool:
            return bool((most := most_from(start)) and most.high <= self.margin)

        # Enough is a point that a gain leads to and none leads from. Without any gain, it is one
        # that looks no better than the first. Of those, the first with a flat rest says the most.
        first, last = curve.points[0], curve.points[-1]
        records = [
            p
            for i, p in enumerate(curve.points)
            if all(p.error < q.error for q in curve.points[:i])
        ]
        rising = [one for one in shown("helps") if one.after in records]
        starts = [p for p in records if p in [s.after for s in rising]]
        starts = [p for p in starts if p not in [s.before for s in rising]]
        alike = [p for p in curve.points[1:] if abs(first.error - p.error) < self.margin]
        starts = starts or [first, *alike]
        start = next(filter(flat_from, starts), starts[0])
        gain = next((one for one in rising if one.after == start), None)
        further = most_from(start)
        losses = (one for one in shown("hurts") if not gain or int(one.before.at) >= int(start.at))
        if (loss := next(losses, None)) and further and further.mean < self.margin:
            further, loss = loss, None
        rest = finding(further, self.margin) if further else None
        settling = self._settling(further) if further and rest == "unclear" else {}
        lead = gain or further
        assert lead
        return Effect(
            factor=curve.factor,
            change=[str(lead.before.at), str(lead.after.at)],
            pairs=[(lead.before.model, lead.after.model)],
            finding=finding(lead, self.margin),
            trend=Trend(curve=curve, gain=gain, rest=rest, further=further, loss=loss, **settling),
            **lead.model_dump(include={"mean", "low", "high", "p"}),
        )

    def _settling(self, unclear: Step) -> dict[str, int]:
        """How far the interval must shrink to leave out zero, or the margin, if its middle stays.
        Noise falls as the root of the rows."""
        # Showing a gain takes room for the adjustment, which about doubles the variance.
        room = max(unclear.mean / np.sqrt(2), self.margin - unclear.mean)
        if not (shrink := (unclear.high - unclear.mean) / room if room > 0 else np.nan) > 0:
            return {}
        pair = unclear.before.model, unclear.after.model
        splits, ratio = (
            np.isfinite(self.board.pooled(pair)).sum(),
            self.board.design_for(*pair).test_ratio,
        )
        now, most = (
            special.stdtrit(n - 1, 1 - ALPHA / 2) * np.sqrt(1 / n + ratio)
            for n in (splits, max(splits, MANY_SPLITS))
        )
        if self.folds and max(shrink, 1.1) < now / most:
            return {"repeats_settle": -(-MANY_SPLITS // self.folds)}
        return {"rows_to_settle": int(float(f"{self.rows * max(shrink**2, 2):.1g}"))}
