"""What each option bought, from networks that differ in that alone.

The contrasts follow from the config and never from the scores, so choosing them costs nothing.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping

from layerlab.config.networks import spelled
from layerlab.evaluation.findings import Edge, Effect
from layerlab.evaluation.scoreboard import Scoreboard
from layerlab.evaluation.statistics import ALPHA, adjusted
from layerlab.models.runs import NetworkFacts

Networks = Mapping[str, NetworkFacts]
Pairs = list[tuple[str, str]]  # (before, after)


def effects(networks: Networks, board: Scoreboard) -> list[Effect]:
    contrasts = [(a, b, board.fullest(pairs)) for a, b, pairs in _option_pairs(networks)]
    gains = [board.gap([a for a, _ in pairs], [b for _, b in pairs]) for *_, pairs in contrasts]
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


def grouped(networks: Networks, key: Callable[[NetworkFacts], Hashable]) -> list[list[str]]:
    groups = defaultdict(list)
    for name in sorted(networks, key=lambda name: (networks[name].parameters, name)):
        groups[key(networks[name])].append(name)
    return list(groups.values())


def _option_pairs(networks: Networks) -> Iterator[tuple[str, list[str], Pairs]]:
    """Each value of an option against the first one listed, then whole recipes likewise."""
    settings = {
        name: facts.settings.model_dump(exclude={"recipe"}) for name, facts in networks.items()
    }
    paired = set()
    for option in next(iter(settings.values())):
        changes = defaultdict(list)
        for group in grouped(networks, lambda f, o=option: (*f.layers, recipe_of(f, o))):  # type: ignore[misc]
            first, *others = (name for name in networks if name in group)
            for other in others:
                change = spelled(settings[first][option]), spelled(settings[other][option])
                if change[0] != change[1]:
                    changes[change].append((first, other))
                    paired.add(other)
        yield from ((option, list(change), pairs) for change, pairs in changes.items())

    bundles = defaultdict(list)
    for group in grouped(networks, lambda facts: facts.layers):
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
