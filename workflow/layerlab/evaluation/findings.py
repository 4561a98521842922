"""What a study finds, as typed values. verdict.json is a `Verdict`."""

import math
from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from layerlab.config.table import TaskName
from layerlab.facts import Facts, Number
from layerlab.models.runs import NetworkFacts

Evidence = Literal["best", "within margin", "not distinguishable", "worse", "single split"]


class Gap(Facts):
    """A mean difference with its 95% interval and adjusted p-value, which are NaN for one split."""

    mean: Number
    low: Number
    high: Number
    p: Number


class Contest(Gap):
    """A baseline's error minus a network's."""

    outcome: Literal["network wins", "baseline wins", "not distinguishable"]
    splits_led: int  # by the network


Finding = Literal["helps", "hurts", "flat", "unclear"]


class Point(Facts):
    """A mean error, in a band that is the 95% interval of its difference from a leader's."""

    at: int | str  # a depth, a width, a number of rows, or an option's value
    model: str
    error: Number
    low: Number
    high: Number


class Curve(Facts):
    factor: Literal["depth", "width"]
    held: Literal["parameters", "width", "depth"]
    level: int  # of what is held
    points: list[Point]  # whose leader is the best network


class Step(Gap):
    """The fall in error between two points."""

    before: Point
    after: Point

    def share(self, fall: float) -> float:
        return min(fall / self.before.error, 1) if self.before.error else 0.0


class Trend(Facts):
    """A curve in two parts: what growing buys, and what growing further does."""

    curve: Curve
    gain: Step | None  # from the first point to the smallest that is enough
    rest: Finding | None  # None if no larger network was tried
    further: Step | None  # the loss if `rest` hurts; or else the largest gain not ruled out
    loss: Step | None  # one that is shown, beside an unclear rest
    repeats_settle: int | None = None  # an unclear rest
    rows_to_settle: int | None = None


class Effect(Gap):
    """A fall in error, so above zero is good."""

    factor: str
    change: list[str]  # its values, before and after
    pairs: list[tuple[str, str]]
    finding: Finding
    trend: Trend | None = None  # of depth and width


class Sweep(Facts):
    option: str
    points: list[Point]  # means over `sets` of networks; their leader is the best value
    sets: int
    best: str
    alike: list[str]  # the values not shown to be worse
    failed: list[str]  # those under which most replicates failed


class Learning(Facts):
    """The recommended network and the best baseline, trained on parts of their rows."""

    curves: dict[str, list[Point]]  # each one's leader is its last point
    doubling: Step  # the network's last
    finding: Finding
    draws_level_at: int | None  # rows of the table, if it trails and both trends go on


class Search(Facts):
    stopped: Literal["flat", "budget"]
    rounds: int
    repeats: int
    added: list[str]  # after the opening
    dropped: list[str]  # after the first repeat
    untried: list[list[int]]  # layers that were called for, but beyond the effort


class Promise(Facts):
    """The scores to expect on new rows, by columns of runs.csv."""

    estimate: dict[str, Number]
    estimate_interval: dict[str, tuple[Number, Number]]


class Winner(Promise):
    members: dict[str, float]  # their weights, the heaviest first
    sharpness: float  # the power that calibrates its probabilities
    balanced: bool  # whether it counts each class the same
    calibration: list[tuple[float, float, float]]  # sureness, share right, and share of the rows
    unstorable: list[str]  # the user's own estimators, which a folder could only hold as pickles


class Tested(Facts):
    """The scores on `data.test`, keyed like an estimate. They are empty for a model that failed."""

    rows: int
    copies: int  # of the source's rows
    model: dict[str, Number]
    winner: dict[str, Number]


class Edge(Facts):
    edges: list[str]  # of the sizes tried, on which the best network lies
    layers: list[list[int]]  # untried networks beyond them


class LayerEvidence(Facts):
    """Per hidden layer, in one replicate."""

    replicate: int
    dead: list[Number]
    silent: list[Number]
    saturated: list[Number]
    gradient: list[Number]


class Diagnosis(Facts):
    cause: str  # the commonest
    causes: dict[str, int]
    flags: list[str]
    evidence: LayerEvidence
    floor: float


class Summary(Facts):
    """A model over its replicates. The means of runs.csv's columns are further fields."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Number]

    model: str
    replicates: int
    failed: int
    gap_mean: Number = math.nan  # from the best network, which has none itself
    gap_low: Number = math.nan
    gap_high: Number = math.nan
    gap_p: Number = math.nan

    @property
    def means(self) -> dict[str, float]:
        return self.__pydantic_extra__


class BaselineSummary(Summary):
    kind: Literal["baseline"]


class Choice(Facts):
    learning_rate: float
    weight_decay: float
    replicates: int


class NetworkSummary(Diagnosis, NetworkFacts, Summary):
    model_config = ConfigDict(extra="allow")

    kind: Literal["network"]
    depth: int
    chosen: list[Choice]  # the commonest first
    confusion: list[list[int]]  # true class, predicted class and count, the commonest first


class BesideReference(Facts):
    model: str
    source: str
    column: str
    reference: float
    mean: Number
    sd: Number
    min: Number
    max: Number
    replicates: int
    below: int
    equal: int


class Thresholds(Facts):
    alpha: float
    tolerated_failures: float
    dead_layer: float
    matrix_classes: int


class Verdict(Promise):
    recommended: str
    best: str
    champion: str  # meets the baselines: the recommended network, or the strong one if it is better
    strong: Step | None = None  # from the best plain network to the search's strong one
    winner: Winner | None = None
    evidence: Evidence
    network_needed: bool | None
    best_baseline: str | None
    baselines: dict[str, Contest]  # against the champion
    reliable: bool
    task: TaskName
    metric: str
    margin: Number
    splits: int
    test_ratio: float
    effects: list[Effect]
    curves: list[Curve]
    sweeps: list[Sweep]
    edge: Edge | None  # of listed networks
    search: Search | None = None
    learning: Learning | None = None
    test: Tested | None = None
    remedies: dict[str, dict[str, str | float]]
    thresholds: Thresholds
    models: dict[str, Annotated[NetworkSummary | BaselineSummary, Field(discriminator="kind")]]
    references: list[BesideReference]

    @property
    def networks(self) -> list[NetworkSummary]:
        return [model for model in self.models.values() if isinstance(model, NetworkSummary)]
