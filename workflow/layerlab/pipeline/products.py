"""The model folders that a study hands over."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from layerlab.config.networks import Network
from layerlab.config.schema import Study, name_of
from layerlab.errors import LayerlabError, suggest


@dataclass(frozen=True)
class Product:
    role: str  # model, winner or export
    name: str = ""  # of the model, for an export


def exported(key: str, name: str, study: Study, networks: Iterable[Network]) -> Network | str:
    """The model that `export` names. A search can train any shape, whether it tried it or not."""
    candidates = list(networks)
    if not study.networks:
        shape = re.match(r"(?:strong )?([1-9]\d{0,5})((?:-\1)*)", name)
        depth, width = (shape[2].count("-") + 1, int(shape[1])) if shape else (2, 64)
        ways = [*candidates, *(way.strengthened() for way in candidates)]
        candidates = [way.shaped(depth, width) for way in ways]
    known: dict[str, Network | str] = {network.name: network for network in candidates}
    known |= {baseline: baseline for baseline in study.baselines if isinstance(baseline, str)}
    if name in known:
        return known[name]
    if name in map(name_of, study.baselines):
        raise LayerlabError(
            f"{key}: {name!r} could be stored only as a pickle, which layerlab does not write. "
            "Remove it from `export`."
        )
    raise LayerlabError(f"{key}: no model is named {name!r}. {suggest(name, known)}")
