"""What width, depth and each swept option bought, from networks that differ in that alone.

The contrasts follow from the config and never from the scores, so choosing them costs nothing.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping

import numpy as np

from layerlab.config.networks import spelled
from layerlab.evaluation.findings import Edge, Effect
from layerlab.evaluation.statistics import ALPHA, Design, adjusted
from layerlab.models.runs import NetworkFacts

Networks = Mapping[str, NetworkFacts]
Pairs = list[tuple[str, str]]  # (before, after)
EQUAL_SIZE = 1.25  # largest over smallest parameter count: two budgets met within 10% each


def effects(networks: Networks, errors: dict[str, np.ndarray], design: Design) -> list[Effect]:
    contrasts: list[tuple[str, list[str] | None, Pairs]] = [
        ("width", None, _width_pairs(networks)),
        ("depth", None, _depth_pairs(networks)),
        *_option_pairs(networks),
    ]
    contrasts = [contrast for contrast in contrasts if contrast[2]]
    gains = [
        design.interval(np.mean([errors[before] - errors[after] for before, after in pairs], 0))
        for *_, pairs in contrasts
    ]
    return [
        Effect(
            factor=factor,
            change=change,
            pairs=pairs,
            finding=("helps" if gain.mean > 0 else "hurts") if gain.p < ALPHA else "unclear",
            **dict(gain),
        )
        for (factor, change, pairs), gain in zip(contrasts, adjusted(gains), strict=True)
    ]


def recipe_of(facts: NetworkFacts, without: str = "") -> Hashable:
    """All about a network but its layer sizes."""
    own = set(facts.activations) != {facts.settings.activation}
    kept = [
        (option, value) for option, value in facts.settings if option not in (without, "recipe")
    ]
    return (*kept, facts.activations if own else None)


def _grouped(networks: Networks, key: Callable[[NetworkFacts], Hashable]) -> list[list[str]]:
    groups = defaultdict(list)
    for name in sorted(networks, key=lambda name: (networks[name].parameters, name)):
        groups[key(networks[name])].append(name)
    return list(groups.values())


def _width_pairs(networks: Networks) -> Pairs:
    """At each depth, the narrowest network and the widest."""
    groups = _grouped(networks, lambda facts: (len(facts.layers), recipe_of(facts)))
    size = {name: facts.parameters for name, facts in networks.items()}
    return [(g[0], g[-1]) for g in groups if size[g[-1]] > EQUAL_SIZE * size[g[0]]]


def _depth_pairs(networks: Networks) -> Pairs:
    """In each set of about equal size, the shallowest network and the deepest."""
    size = {name: facts.parameters for name, facts in networks.items()}
    depth = {name: len(facts.layers) for name, facts in networks.items()}
    pairs = []
    for left in _grouped(networks, recipe_of):
        while left:
            windows = [
                [n for n in left if size[a] <= size[n] <= EQUAL_SIZE * size[a]] for a in left
            ]
            window = max(windows, key=lambda names: len({depth[name] for name in names}))
            if len({depth[name] for name in window}) < 2:
                break
            middle = np.median([size[name] for name in window])
            window.sort(key=lambda name: abs(size[name] - middle))
            pairs.append((min(window, key=depth.__getitem__), max(window, key=depth.__getitem__)))
            left = [name for name in left if name not in window]
    return pairs


def _option_pairs(networks: Networks) -> Iterator[tuple[str, list[str], Pairs]]:
    """Each value of an option against the first one listed, then whole recipes likewise."""
    settings = {
        name: facts.settings.model_dump(exclude={"recipe"}) for name, facts in networks.items()
    }
    paired = set()
    for option in next(iter(settings.values())):
        changes = defaultdict(list)
        for group in _grouped(networks, lambda f, o=option: (*f.layers, recipe_of(f, o))):  # type: ignore[misc]
            first, *others = (name for name in networks if name in group)
            for other in others:
                change = spelled(settings[first][option]), spelled(settings[other][option])
                if change[0] != change[1]:
                    changes[change].append((first, other))
                    paired.add(other)
        yield from ((option, list(change), pairs) for change, pairs in changes.items())

    bundles = defaultdict(list)
    for group in _grouped(networks, lambda facts: facts.layers):
        first, *others = (name for name in networks if name in group)
        for other in (name for name in others if name not in paired):
            if options := [
                o for o, value in settings[first].items() if settings[other][o] != value
            ]:
                values = (
                    ", ".join(spelled(settings[n][o]) for o in options) for n in (first, other)
                )
                bundles[", ".join(options), *values].append((first, other))
    yield from ((key[0], list(key[1:]), pairs) for key, pairs in bundles.items())


def grid_edges(networks: Networks, best: str) -> Edge | None:
    """The edges of the sizes tried on which the best network lies, and a grid beyond them."""
    peers = [f.layers for f in networks.values() if recipe_of(f) == recipe_of(networks[best])]
    depth, width = len(networks[best].layers), max(networks[best].layers)
    depths = {len(layers) for layers in peers}
    widths = {max(layers) for layers in peers if len(layers) == depth}
    edges, grid = [], {"depths": [depth], "widths": [width]}
    for key, own, tried, (top, bottom) in [
        ("depths", depth, depths, ("deepest", "shallowest")),
        ("widths", width, widths, ("widest", "narrowest")),
    ]:
        if len(tried) > 1 and own == max(tried):
            edges.append(top)
            grid[key].append(2 * own)
        elif len(tried) > 1 and own == min(tried) > 1:
            edges.append(bottom)
            grid[key].insert(0, own // 2)
    known = {(len(layers), max(layers)) for layers in peers}
    untried = [[w] * d for d in grid["depths"] for w in grid["widths"] if (d, w) not in known]
    return Edge(edges=edges, layers=untried) if edges and untried else None
