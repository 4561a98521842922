"""All that the report says of one study."""

from typing import Any

from layerlab.data.dataset import Dataset
from layerlab.data.task import Task
from layerlab.evaluation.findings import HardRows, Verdict
from layerlab.export.facts import FinalNetwork
from layerlab.facts import Facts
from layerlab.models.gradients.facts import GradientComparison


class StudyFacts(Facts):
    name: str
    config: dict[str, Any]  # resolved, as the page prints it
    dataset: Dataset
    verdict: Verdict
    hard: HardRows
    final: FinalNetwork
    failed_members: list[str]  # of the winner, when trained on all rows
    gradients: GradientComparison | None
    figures: dict[str, str]  # SVG text, by name
    network_figures: dict[str, dict[str, str]]

    @property
    def task(self) -> Task:
        return Task.of(list(self.dataset.classes or ()))
