"""The search's next round: which networks earn further repeats, and which shapes to add.

It follows from scores and counts of work alone, so cores, order and the clock cannot change it.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from layerlab import limits
from layerlab.config.networks import Network, layers_text
from layerlab.config.schema import Effort, Verdict
from layerlab.data.dimensions import Dimensions
from layerlab.errors import LayerlabError
from layerlab.evaluation.curves import SHORTEST_STRETCH
from layerlab.evaluation.rounds import Round
from layerlab.evaluation.scoreboard import Scoreboard
from layerlab.evaluation.selection import Candidates, choose, margin_of
from layerlab.evaluation.study_runs import StudyRuns
from layerlab.models import costs, metrics
from layerlab.models.architecture import resolve
from layerlab.models.runs import ModelRuns
from layerlab.models.shapes import STRONG_DEPTHS, STRONG_WIDTHS, Shape, equal_size

FURTHER_WORK = {"quick": 0, "standard": 3, "thorough": 12}  # in multiples of the opening's
# The p-value of a hopeless shortfall; and where it must also bear out the finding on width.
HOPELESS, PROVEN = 0.05, 0.002
WORTH_FOLLOWING = 0.2  # share of the margin
STRONG_PARAMETERS = 1_000_000
NEIGHBOUR = 1.9  # ratio of widths or depths; between nearer networks, a slope is easily missed


@dataclass(frozen=True)
class Standings:
    """Of the networks trained so far."""

    board: Scoreboard
    epochs: dict[str, float]  # on average
    broken: set[str]  # in most replicates
    best: str
    margin: float

    def hopeless(self, name: str, level: float) -> bool:
        gap = self.board.gap(name, self.best)
        return gap.mean > self.margin and (gap.p < level or name in self.broken)

    def fall_from(self, name: str) -> float:
        """How far the error falls from this network to the best, if that is more than noise."""
        gaps = self.board.errors[name] - self.board.errors[self.best]
        gaps = gaps[~np.isnan(gaps)]
        noise = np.nan_to_num(self.board.design_for(name, self.best).standard_error(gaps))
        real = len(gaps) and gaps.mean() > max(noise, WORTH_FOLLOWING * self.margin)
        return float(gaps.mean()) if real else 0.0


def next_round(
    study: StudyRuns,
    last: Round,
    ways: Sequence[Network],
    table: Dimensions,
    settings: Verdict,
    effort: Effort,
    repeats: int,
    contends: bool = False,
) -> Round:
    """`study` holds all that `last` asked for. `ways` are the swept ways to train, and `repeats`
    those that a promising network gets. With `contends`, the last round names a strong network."""
    places = {way.shaped(*shape).name: (way, shape) for way in ways for shape in last.shapes}
    standings = _standings(study, list(places), settings)
    way, best = places[standings.best]

    # The networks of equal size decide what depth buys, even where larger ones beat them all.
    promising = {
        name
        for name in study.models
        if name not in places
        or places[name][1] == equal_size(places[name][1].depth, table)
        or not standings.hopeless(name, PROVEN if places[name][1].depth == best.depth else HOPELESS)
    }
    following = last.model_copy(update={"number": last.number + 1})
    if repeats > 1 and promising - {*last.repeated}:
        # Slopes are judged on all repeats, so that one lucky split sends the search nowhere.
        return following.model_copy(update={"repeated": sorted({*promising, *last.repeated})})

    def seconds(shape: Shape) -> float:
        """A new shape is taken to need as many epochs as the best network."""
        total, replicates = 0.0, len(study.splits.batch("first")) * repeats
        for network in (one.shaped(*shape) for one in ways):
            try:
                architecture, training = resolve(network, table)
            except LayerlabError:  # too large
                return np.inf
            epochs = standings.epochs.get(network.name, standings.epochs[standings.best])
            training = training.model_copy(update={"epochs": epochs})
            total += costs.seconds(architecture, training, table.rows, replicates)
        return total

    falls = {shape: standings.fall_from(way.shaped(*shape).name) for shape in last.shapes}
    steepest = sorted(_beyond(best, falls, table), key=lambda slope_and_shape: -slope_and_shape[0])
    wanted = [*dict.fromkeys(shape for _, shape in steepest if shape not in last.shapes)]
    opening, further = last.shapes[: last.opening], last.shapes[last.opening :]
    left = FURTHER_WORK[effort] * sum(map(seconds, opening)) - sum(map(seconds, further))
    # Once a shape is refused none follows, so a higher effort trains all that a lower one does.
    affordable = 0 if last.untried else sum(n <= left for n in accumulate(map(seconds, wanted)))
    added, untried = wanted[:affordable], wanted[affordable:]
    if added:
        return following.model_copy(update={"shapes": [*last.shapes, *added], "untried": untried})
    ending = {"untried": untried, "stopped": "budget" if untried else "flat"}
    strong = _contender(way, best, table) if contends else None
    return following.model_copy(
        update={**ending, "contender": strong and (ways.index(way), strong)}
    )


def _contender(way: Network, best: Shape, table: Dimensions) -> Shape | None:
    """The best shape, within the range that suits the strong recipe, and that the table allows."""
    depth, width = (
        int(np.clip(best.depth, *STRONG_DEPTHS)),
        int(np.clip(best.width, *STRONG_WIDTHS)),
    )
    for shape in (Shape(depth, 2 ** int(math.log2(width)) >> halvings) for halvings in range(4)):
        with suppress(LayerlabError):  # too large
            if resolve(way.strengthened().shaped(*shape), table)[0].parameters <= STRONG_PARAMETERS:
                return shape
    return None


def progress(last: Round, following: Round) -> str:
    if added := following.shapes[len(last.shapes) :]:
        return "the search adds " + ", ".join(layers_text((w,) * d) for d, w in added)
    return {
        None: "the search repeats all but the hopeless networks",
        "flat": "the search ends, as the error has stopped falling",
        "budget": "the search ends, as its `effort` is spent",
    }[following.stopped]


def _standings(study: StudyRuns, names: list[str], settings: Verdict) -> Standings:
    metrics.check(settings.metric, study.table.task)
    board = Scoreboard.of(study, study.predictions(), settings.metric)
    names, epochs, sizes, failed = sorted(names), {}, [], []
    for name in names:
        runs = ModelRuns.load(study.models[name])
        assert runs.network
        epochs[name] = float(runs.outcomes["epochs"].mean())
        sizes.append(runs.network.parameters)
        failed.append(np.mean(runs.outcomes["status"] != "ok"))
    errors = np.array([board.errors[name] for name in names])
    metrics.check(settings.metric, study.table.task, bool(np.isfinite(errors).any()))
    # A newcomer has only the first repeat, so the best is the best of those that have them all.
    best = names[
        choose(errors, Candidates(names, *map(np.array, (sizes, failed))), study.design)[0]
    ]
    broken = {name for name, share in zip(names, failed, strict=True) if share > 0.5}
    return Standings(board, epochs, broken, best, margin_of(settings, board.errors[best]))


def _beyond(
    best: Shape, falls: dict[Shape, float], table: Dimensions
) -> Iterator[tuple[float, Shape]]:
    """The shapes past each edge on which the best lies, if the error is still falling there, each
    with that slope. `falls` has every shape that was tried."""
    depth, width = best
    family = [shape for shape in falls if shape == equal_size(shape.depth, table)]
    widths = {shape.width: shape for shape in falls if shape.depth == depth}
    depths = {shape.depth: shape for shape in falls if shape.width == width}
    if by_family := best in family and len(depths) == 1:
        depths = {shape.depth: shape for shape in family}

    def slope(line: dict[int, Shape], own: int, upwards: bool) -> float:
        """Per doubling, from the best's neighbours on one side, out to half or twice its size."""
        ratios = {(own / at if upwards else at / own): shape for at, shape in line.items()}
        reach = min((ratio for ratio in ratios if ratio >= NEIGHBOUR), default=NEIGHBOUR)
        near = (
            falls[s] / math.log2(r) for r, s in ratios.items() if SHORTEST_STRETCH <= r <= reach
        )
        return max(near, default=0)

    wider, deeper = slope(widths, width, True), slope(depths, depth, True)
    widened = Shape(depth, 2 ** round(math.log2(2 * width)))
    if wider and width == max(widths):
        yield wider, widened
    if (narrower := slope(widths, width, False)) and width == min(widths) > 1:
        yield narrower, Shape(depth, 2 ** round(math.log2(width / 2)))
    if deeper and depth == max(depths) <= limits.DEPTH / 2:
        yield deeper, equal_size(2 * depth, table)
        yield from [] if by_family else [(deeper, Shape(2 * depth, width))]
    if (shallower := slope(depths, depth, False)) and depth == min(depths) > 1:
        yield shallower, Shape(depth // 2, width)
    # A best that is alone at its width or its depth lies on an edge whose slope is not known.
    if wider and len(depths) == 1:
        yield 0, Shape(depth // 2 or 2, width)
    if deeper and max(widths) < NEIGHBOUR * min(widths):
        yield 0, widened
