"""The changes to a study's config that the report can suggest. Each is checked as a config."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from layerlab import limits
from layerlab.config.mistakes import validate
from layerlab.config.networks import expand, layers_text
from layerlab.config.schema import Study
from layerlab.config.section import Section
from layerlab.data.dataset import Dataset
from layerlab.errors import LayerlabError
from layerlab.evaluation.findings import NetworkSummary, Verdict
from layerlab.models.architecture import check_alone
from layerlab.report.facts import Advice

LOPSIDED = 0.15  # accuracy over balanced accuracy
MORE_EFFORT = {"quick": "standard", "standard": "thorough"}


def advice(study: Study, dataset: Dataset, verdict: Verdict) -> list[Advice]:
    found = (*_on_the_design(study, dataset, verdict), *_on_networks(study, verdict))
    return [one for one in found if _is_valid(study, one)]


def applied(study: dict[str, Any], one: Advice) -> dict[str, Any]:
    added = {"networks": [*study["networks"], *one.networks]} if one.networks else {}
    return study | one.keys | added


def _is_valid(study: Study, one: Advice) -> bool:
    try:
        keys = applied(study.model_dump(exclude_unset=True), one)
        for network in expand("", validate(Study, keys)):
            check_alone(network)
    except LayerlabError:  # such as one that passes a limit
        return False
    return True


def _given(section: Section) -> dict[str, Any]:
    """As people write it, with a list only for a sweep."""
    keys = section.model_dump(exclude_unset=True)
    return {k: v[0] if isinstance(v, list) and len(v) == 1 else v for k, v in keys.items()}


def _on_the_design(study: Study, dataset: Dataset, verdict: Verdict) -> Iterator[Advice]:
    split = _given(study.split)
    if verdict.splits < 2 and (study.split.method == "holdout" or study.split.test):
        kept = {k: v for k, v in split.items() if k not in ("test", "repeats", "vary", "folds")}
        if dataset.split.method != "time":
            kept |= {"method": "kfold", "folds": min(5, dataset.split.independent_units)}
        ending = {"replay": False} if study.replay else {}
        yield Advice(kind="folds", keys={**ending, "split": kept})
    if repeats := max((e.trend.repeats_settle or 0 for e in verdict.effects if e.trend), default=0):
        yield Advice(kind="repeats", keys={"split": split | {"repeats": repeats}})
    if verdict.search and verdict.search.stopped == "budget" and study.effort in MORE_EFFORT:
        yield Advice(kind="effort", keys={"effort": MORE_EFFORT[study.effort]})

    means = verdict.models[verdict.recommended].means
    settled = study.verdict.costs or any(
        n.settings.class_weight != "none" for n in verdict.networks
    )
    if dataset.classes and not settled:
        most = max(dataset.classes.values())
        costs = {name: round(most / rows) for name, rows in dataset.classes.items()}
        costs = {name: cost for name, cost in costs.items() if cost > 1}
        if costs and means["test_accuracy"] - means["test_balanced_accuracy"] > LOPSIDED:
            yield Advice(kind="costs", keys={"verdict": _given(study.verdict) | {"costs": costs}})


def _on_networks(study: Study, verdict: Verdict) -> Iterator[Advice]:
    networks = {network.model: network for network in verdict.networks}
    best, taken = networks[verdict.best], set(verdict.models)

    def entry(like: NetworkSummary, name: str, **changes: Any) -> dict[str, Any]:
        """A network that differs from a listed one in `changes` alone."""
        assert study.networks
        [own] = (one for one in expand("", study) if one.name == like.model)
        listed = study.networks[int(own.key.rpartition("[")[2].rstrip("]"))]
        layers = changes.pop("layers", [*like.layers])
        kept = [*_given(listed.training), *(option for option, _ in own.swept)]
        training = {option: getattr(own.training, option) for option in kept} | changes
        same = listed.activations and layers == [*like.layers] and "activation" not in changes
        names = (name + f" {n}" * (n > 1) for n in count(1))
        taken.add(name := next(one for one in names if one not in taken))
        parts: dict[str, Any] = {
            "activations": listed.activations if same else None,
            "training": training,
        }
        parts = {"name": name != layers_text(layers) and name, **parts}
        return {"layers": layers, **{key: value for key, value in parts.items() if value}}

    def trained(kind: str, about: str, like: NetworkSummary, name: str, **changes: Any) -> Advice:
        """A search has no list to add to, so all of its networks change."""
        if study.networks:
            return Advice(kind=kind, about=about, networks=[entry(like, name, **changes)])
        return Advice(kind=kind, about=about, keys={"training": _given(study.training) | changes})

    trees, tried = (
        verdict.baselines.get("boosting"),
        any(n.settings.embedding for n in networks.values()),
    )
    if study.networks and trees and trees.mean < 0 and not (tried or study.replay):
        yield trained("strong", best.model, best, "strong", recipe="strong")
    if verdict.edge:
        beyond = [entry(best, layers_text(tuple(own)), layers=own) for own in verdict.edge.layers]
        yield Advice(kind="edge", about=best.model, networks=beyond)
    leading = (networks[verdict.recommended], best)
    if slow := next((one for one in leading if "still improving" in one.flags), None):
        epochs = min(3 * slow.settings.epochs, limits.EPOCHS)
        yield trained("epochs", slow.model, slow, "longer", epochs=epochs)
    for cause, remedy in verdict.remedies.items():
        affected = [one for one in networks.values() if cause in (one.cause, *one.causes)]
        if affected:
            yield trained("remedy", cause, affected[0], f"{cause} remedy", **remedy)
