"""Expand a study's `networks` into single networks, each with one value per setting."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from layerlab import limits
from layerlab.config.schema import Entry, Study, Training, name_of
from layerlab.errors import LayerlabError, suggest

ADAMW_DECAY = 0.1
UNTUNED_RATE = 0.005
RECIPES: dict[str, dict[str, Any]] = {
    "plain": {},
    "strong": {"embedding": "auto", "input_scale": True, "ensemble": 5, "trials": 1},
}
CONTENDER_MEMBERS = 2  # enough to judge the search's strong network by; the winner's has more


@dataclass(frozen=True)
class Network:
    """A network as configured. A budget has no `layers` until it meets a table."""

    name: str
    key: str  # where the config defines it, for messages
    depth: int
    layers: tuple[int, ...] | None
    budget: int | str | None
    activations: tuple[str, ...]
    training: Training
    swept: tuple[tuple[str, str], ...] = ()  # options and their values, which end the name

    @property
    def label(self) -> str:
        """The name that it shares with the other values of its sweeps."""
        return self.name.removesuffix(_suffix(self.swept))

    @property
    def identity(self) -> list[object]:
        """All that affects training; a name does not."""
        settings = self.training.model_dump(exclude={"recipe"})
        return [self.depth, self.layers, self.budget, self.activations, settings]

    def shaped(self, depth: int, width: int) -> Self:
        """One of a search's ways to train, in this shape."""
        layers, activations = (width,) * depth, self.activations[:1] * depth
        name = self.label.rstrip("-0123456789") + layers_text(layers) + _suffix(self.swept)
        return replace(self, name=name, depth=depth, layers=layers, activations=activations)

    def strengthened(self) -> Self:
        recipe = {**RECIPES["strong"], "recipe": "strong"}
        recipe["ensemble"] = max(CONTENDER_MEMBERS, self.training.ensemble)
        training = self.training.model_copy(update=recipe)
        return replace(self, name=f"strong {self.name}", training=training)

    def as_entry(self) -> dict[str, Any]:
        """An item of `networks` that gives this network alone, whatever the defaults."""
        training = self.training.model_dump(exclude={"recipe"})
        if self.layers is None:
            budget = {"parameters": self.budget, "depths": [self.depth]}
            return {"name": self.name, "budget": budget, "training": training}
        own = set(self.activations) != {self.training.activation}
        activations = {"activations": list(self.activations)} if own else {}
        return {"name": self.name, "layers": list(self.layers), **activations, "training": training}


def expand(name: str, study: Study) -> list[Network]:
    """For a search, a network of one unit stands for each way to train."""
    networks: dict[str, Network] = {}
    baselines = [*map(name_of, study.baselines)]
    for position, entry in enumerate(study.networks or [Entry(layers=[1])]):
        key = f"studies.{name}." + (f"networks[{position}]" if study.networks else "training")
        for network in _networks_of(entry, study, key):
            if network.name in networks or network.name in baselines:
                twin = networks[network.name].key if network.name in networks else "a baseline"
                raise LayerlabError(
                    f"{key}: the name {network.name!r} is also used by {twin}. "
                    "Remove one, or give one a `name`."
                )
            if len(networks) == limits.NETWORKS:
                raise LayerlabError(
                    f"{key}: the study is over the limit of {limits.NETWORKS:,} networks. "
                    "Shorten its grids and swept lists."
                )
            networks[network.name] = network

    if not study.networks and len(networks) > limits.SEARCHED_SETTINGS:
        raise LayerlabError(
            f"{key}: a search tries every shape with each swept setting, and {len(networks):,} are "
            f"over the limit of {limits.SEARCHED_SETTINGS}. List `networks`, or sweep less."
        )
    shapes = (n for n in baselines if re.fullmatch(r"(strong )?[\d-]+( \w+=\S+)*", n))
    if not study.networks and (clash := next(shapes, None)):
        raise LayerlabError(f"studies.{name}.baselines: {clash!r} could name a network. Change it.")
    listed = list(networks) if study.networks else []
    for position, reference in enumerate(study.references):
        key = f"studies.{name}.references[{position}].model"
        _require(reference.model, listed, baselines, key)
    if study.gradients:
        _require(study.gradients.network, listed, [], f"studies.{name}.gradients.network")
    return list(networks.values())


def resolved(name: str, study: Study) -> dict[str, Any]:
    """The study with its defaults filled in and no secret, as a config with the same results."""
    keys = study.model_dump(exclude={"training", "networks"}, exclude_none=True)
    keys["data"]["source"] = study.data.shareable
    keys["data"]["id"] = study.data.id
    keys["split"] = study.split.given
    networks = expand(name, study)
    if study.networks:
        keys["networks"] = [network.as_entry() for network in networks]
    else:
        given = study.training.model_dump(exclude_unset=True)
        swept = {option: values for option, values in given.items() if len(values) > 1}
        each = [network.training.model_dump() for network in networks]
        shared = {k: v for k, v in each[0].items() if all(one[k] == v for one in each)}
        once = {option: values[0] for option, values in given.items()}
        keys["training"] = shared | once | swept
    return keys


def _require(model: str, networks: list[str], baselines: Sequence[str], key: str) -> None:
    if model not in (models := [*networks, *baselines]):
        advice = suggest(model, models) if networks else "To name a network, list `networks`."
        raise LayerlabError(f"{key}: no model is named {model!r}. {advice}")


def _networks_of(entry: Entry, study: Study, key: str) -> Iterator[Network]:
    given = {
        **study.training.model_dump(exclude_unset=True),
        **entry.training.model_dump(exclude_unset=True),
    }
    options = [option for option in Training.model_fields if option in given]
    if math.prod(len(given[option]) for option in options) > limits.NETWORKS:
        raise LayerlabError(f"{key}: the swept lists exceed {limits.NETWORKS:,} networks.")
    for label, depth, layers in _shapes(entry):
        for values in itertools.product(*(given[option] for option in options)):
            chosen = dict(zip(options, values, strict=True))
            swept = tuple((k, spelled(v)) for k, v in chosen.items() if len(given[k]) > 1)
            training = _training(chosen, study, key)
            yield Network(
                name=label + _suffix(swept),
                key=key,
                depth=depth,
                layers=layers,
                budget=entry.budget.parameters if entry.budget else None,
                activations=tuple(entry.activations or [training.activation] * depth),
                training=training,
                swept=swept,
            )


def _suffix(swept: tuple[tuple[str, str], ...]) -> str:
    return "".join(f" {option}={value}" for option, value in swept)


def _shapes(entry: Entry) -> Iterator[tuple[str, int, tuple[int, ...] | None]]:
    prefix = f"{entry.name} " if entry.name else ""
    if entry.layers:
        layers = tuple(entry.layers)
        yield entry.name or layers_text(layers), len(layers), layers
    if entry.grid:
        for depth, width in itertools.product(entry.grid.depths, entry.grid.widths):
            yield prefix + layers_text((width,) * depth), depth, (width,) * depth
    if entry.budget:
        size = "" if entry.budget.parameters == "auto" else entry.budget.parameters
        for depth in entry.budget.depths:
            alone = entry.name if len(entry.budget.depths) == 1 else None
            yield alone or f"{prefix}budget{size}-depth{depth}", depth, None


def _training(chosen: dict[str, Any], study: Study, key: str) -> Training:
    settings = {**RECIPES[chosen.get("recipe", "plain")], **chosen}
    if settings.get("seed") is None:
        settings["seed"] = study.seed
    if study.replay and settings.get("ensemble", 1) > 1:
        raise LayerlabError(f"{key}: `replay` trains single networks; set `ensemble: 1`.")
    if study.replay and settings.get("target_scale", "auto") == "auto":
        settings["target_scale"] = "linear"
    if study.split.validation == 0:
        if chosen.get("schedule") == "plateau":
            raise LayerlabError(f"{key}: `schedule: plateau` needs `split.validation` above 0.")
        settings["patience"] = None
    tuned = settings.get("learning_rate", "auto") == "auto"
    if tuned and (study.replay or settings.get("patience", 1) is None):
        tuned, settings["learning_rate"] = False, UNTUNED_RATE  # no validation row may steer it
    if settings.get("weight_decay") in (None, "auto"):
        adamw = settings.get("optimizer", "adamw") == "adamw"
        settings["weight_decay"] = "auto" if tuned and adamw else ADAMW_DECAY * adamw
    training = Training(**settings)
    if training.patience is None and "schedule" not in settings:
        # Without early stopping, validation rows steer nothing unless the user asks.
        return training.model_copy(update={"schedule": "constant"})
    return training


def layers_text(layers: tuple[int, ...]) -> str:
    return "-".join(map(str, layers))


def spelled(value: object) -> str:
    """A setting's value as YAML spells it."""
    if value is None:
        return "null"
    return f"{value:.10g}" if isinstance(value, float) else str(value).lower()
