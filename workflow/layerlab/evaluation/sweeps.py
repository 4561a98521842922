"""The best value of each swept option."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from layerlab.config.networks import Network
from layerlab.evaluation.curves import point
from layerlab.evaluation.findings import Sweep
from layerlab.evaluation.scoreboard import Scoreboard
from layerlab.evaluation.statistics import ALPHA, adjusted


def sweeps(
    networks: Sequence[Network], failed: dict[str, float], board: Scoreboard
) -> Iterator[Sweep]:
    """`failed` is each network's share of replicates. Their wild errors would pass for noise."""
    for (option, values), sets in _matched(networks).items():
        sets = board.fullest(sets)
        each = list(zip(*sets, strict=True))  # per value, its networks
        best = int(np.nan_to_num([board.mean(*names) for names in each], nan=np.inf).argmin())
        others = [place for place in range(len(values)) if place != best]
        broken = [i for i in others if np.mean([failed[name] for name in each[i]]) > 0.5]
        others = [place for place in others if place not in broken]
        gaps = adjusted([board.gap(each[place], each[best]) for place in others])
        yield Sweep(
            option=option,
            points=[point(v, own, each[best], board) for v, own in zip(values, each, strict=True)],
            sets=len(sets),
            best=values[best],
            failed=[values[place] for place in broken],
            alike=[values[i] for i, gap in zip(others, gaps, strict=True) if not gap.p < ALPHA],
        )


def _matched(networks: Sequence[Network]) -> dict[tuple[str, tuple[str, ...]], list[list[str]]]:
    """For an option and its list of values, the sets of networks that differ in it alone."""
    sets: dict[tuple[str, object], dict[str, str]] = defaultdict(dict)
    for network in networks:
        for option, value in network.swept:
            others = tuple(pair for pair in network.swept if pair[0] != option)
            sets[option, (network.key, network.label, others)][value] = network.name
    matched = defaultdict(list)
    for (option, _), names in sets.items():
        matched[option, tuple(names)].append(list(names.values()))
    return matched
