"""All that the report says of one study."""

from typing import Any

from layerlab.data.dataset import Dataset
from layerlab.data.task import Task
from layerlab.evaluation.findings import Verdict
from layerlab.evaluation.misses import HardRows
from layerlab.export.facts import FinalNetwork, Product
from layerlab.facts import Facts
from layerlab.models.gradients.facts import GradientComparison

Points = list[tuple[float, float]]


class Drawing(Facts):
    svg: str
    pdf: str  # in Base64


class Sketch(Facts):
    curves: dict[str, dict[str, Points]]  # by loss or accuracy, and then by the rows scored
    predictions: Points  # true and predicted numbers


class Advice(Facts):
    """A change to the study's config."""

    kind: str
    about: str = ""  # a network's name, or a cause of failure
    keys: dict[str, Any] = {}  # to take the place of the study's own
    networks: list[dict[str, Any]] = []  # to add


class StudyFacts(Facts):
    name: str
    config: dict[str, Any]  # resolved, as the page prints it
    dataset: Dataset
    verdict: Verdict
    advice: list[Advice]
    hard: HardRows
    final: FinalNetwork
    model: Product
    winner: Product
    gradients: GradientComparison | None
    sketches: dict[str, Sketch]  # by network
    figures: dict[str, Drawing]  # by name
    network_figures: dict[str, dict[str, Drawing]]  # of the networks that are drawn in full

    @property
    def task(self) -> Task:
        return Task.of(list(self.dataset.classes or ()))
