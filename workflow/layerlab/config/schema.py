"""The config's keys, with their types, defaults and meanings. Those of `data` are in table.py."""

import re
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, get_args

from pydantic import (
    BeforeValidator,
    Discriminator,
    Field,
    JsonValue,
    Tag,
    ValidationInfo,
    create_model,
    field_validator,
    model_validator,
)

from layerlab import limits
from layerlab.config import names
from layerlab.config.section import Count, Section, listed, swept
from layerlab.config.table import ColumnName, Data

HOLDOUT_SHARE = 0.25
AUTO_REPEATS = {500: 4, 2_000: 3, 10_000: 2}  # up to so many rows; beyond them, one

Depth = Annotated[int, Field(ge=1, le=limits.DEPTH)]
Seed = Annotated[int, Field(ge=0, le=2_000_000_000)]
Positive = Annotated[float, Field(gt=0)]
Effort = Literal["quick", "standard", "thorough"]
BuiltIn = Literal["constant", "linear", "boosting"]
Metric = Literal[
    "loss", "accuracy", "balanced_accuracy", "f1", "auc", "average_precision",
    "rmse", "mae", "rmsle", "r2",
]  # fmt: skip


class Split(Section):
    """Which rows each replicate trains, stops and is tested on."""

    method: Literal["auto", "kfold", "holdout", "time"] = "auto"
    """`time` tests on later rows. `auto` is `time` if the target drifts, and otherwise `kfold`."""
    folds: Annotated[int, Field(ge=2)] = 5
    """Folds per repeat, for `kfold` and `time`."""
    repeats: Count | Literal["auto"] = 2
    """Repeats of the whole split: 1 for `holdout` and `time`, and `auto` (4 to 1) in a search."""
    test: Annotated[float, Field(gt=0, lt=1)] | None = None
    """Share of rows to test on: for `holdout` (0.25), or for `time` in place of folds."""
    validation: Annotated[float, Field(ge=0, lt=1)] = 0.2
    """Share of each training part kept for early stopping; 0 for none."""
    group: ColumnName | None = None
    """Rows that share this column stay on one side. Found from the table; `null` for none."""
    time: ColumnName | None = None
    """The date or number column that orders the rows, for `time`."""
    stratify: bool = True
    """Give each part the table's shares of the classes."""
    duplicates: Literal["auto", "together", "ignore"] = "auto"
    """`auto` keeps identical rows on one side, unless they repeat by chance."""
    vary: Literal["both", "weights", "split"] = "both"
    """What changes from repeat to repeat: weights and batch order, the split, or both."""

    @model_validator(mode="before")
    @classmethod
    def _repeat_folds_only(cls, keys: Any) -> Any:
        if not isinstance(keys, dict):
            return keys
        if keys.get("time") is not None and str(keys.get("method", "auto")).lower() == "auto":
            keys = {**keys, "method": "time"}
        if str(keys.get("method")).lower() in ("holdout", "time"):
            return {"repeats": 1, **keys}
        return keys

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.method == "time") != (self.time is not None):
            raise ValueError("`method: time` and `time: COLUMN` go together; give both")
        if self.method == "time" and self.group is not None:
            raise ValueError("split by `time` or by `group`, not both")
        if self.method in ("auto", "kfold") and self.test is not None:
            raise ValueError("`test` needs `method: holdout` or `method: time`")
        if self.sized(rows=0).replicates > limits.REPLICATES:
            raise ValueError(f"folds × repeats is over the limit of {limits.REPLICATES:,}")
        return self

    @property
    def columns(self) -> dict[str, ColumnName]:
        """The `group` or `time` column, by role."""
        return self.model_dump(include={"group", "time"}, exclude_none=True)

    @property
    def finds_group(self) -> bool:
        return "group" not in self.model_fields_set and self.time is None

    @property
    def finds_time(self) -> bool:
        return self.method == "auto" and self.group is None

    @property
    def given(self) -> dict[str, Any]:
        """As a config, in which a key that is left out can differ from its default."""
        keys = self.model_dump(exclude_none=True) | (
            {} if self.finds_group else {"group": self.group}
        )
        if self.finds_time and "repeats" not in self.model_fields_set:
            del keys["repeats"]
        return keys

    def sized(self, rows: int) -> Self:
        """With a number for `repeats: auto`. The scores of a small table are the noisiest."""
        if self.repeats != "auto":
            return self
        repeats = next((n for most, n in AUTO_REPEATS.items() if rows <= most), 1)
        once = self.method in ("holdout", "time")
        return self.model_copy(update={"repeats": 1 if once else repeats})

    @property
    def replicates(self) -> int:
        """Once it is `sized`."""
        single = self.method == "holdout" or self.test is not None
        return int(self.repeats) * (1 if single else self.folds)


class Training(Section):
    """How a network is trained. A list in place of any value is swept."""

    recipe: Literal["plain", "strong"] = "plain"
    """`strong` stands for `embedding: auto`, `input_scale: true`, `ensemble: 5`, `trials: 1`."""
    scaling: Literal["standard", "robust", "quantile", "none"] = "standard"
    """Scaling of numeric inputs. Any but `none` also standardises a numeric target."""
    target_scale: Literal["auto", "linear", "log"] = "auto"
    """`auto` trains on a skewed target's logarithm where validation rows favour that."""
    activation: names.Activation = "leaky_relu"
    """Activation of the hidden layers."""
    output_activation: names.OutputActivation = "auto"
    """`auto` is softmax for classes and linear for numbers, unless the loss needs another."""
    initializer: names.Initializer = "glorot_uniform"
    """Initialiser of the kernels. Biases start at zero."""
    loss: names.Loss = "auto"
    """`auto` is cross-entropy for classes (binary for sigmoids), and squared error for numbers."""
    optimizer: names.Optimizer = "adamw"
    """Keras's optimiser, with its defaults for all that is not set here."""
    learning_rate: Positive | Literal["auto"] = "auto"
    """The rate at the first epoch. `auto` tunes it in each replicate, and averages the weights."""
    trials: Literal[1, 3] = 3
    """The settings that an `auto` rate tries. One, between the three, suits an ensemble."""
    schedule: Literal["constant", "plateau", "cosine"] = "plateau"
    """`plateau` halves the rate when validation loss stalls; `cosine` ends near 0 at `epochs`."""
    batch_size: Count | Literal["auto", "full"] = "auto"
    """`auto` grows with the table, from 16 to 512 rows. `full` is the whole training part."""
    epochs: Annotated[Count, Field(le=limits.EPOCHS)] = 300
    """The most passes over the training rows."""
    patience: Count | None = 20
    """The most epochs without a lower validation loss; `null` never stops early."""
    restore_best: bool = True
    """With early stopping, keep the weights of the best epoch rather than the last."""
    weight_decay: Annotated[float, Field(ge=0)] | Literal["auto"] | None = None
    """Decoupled decay. `adamw`'s is tuned with an `auto` rate, or else 0.1; others have none."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """Share of hidden units dropped at each step."""
    clip_norm: Positive | None = None
    """The largest norm of a replicate's whole gradient."""
    class_weight: Literal["none", "balanced"] = "none"
    """`balanced` gives each class the same total weight in the loss."""
    residual: bool = False
    """Add a hidden layer's input to its output, where it is as wide as the hidden layer before."""
    embedding: Annotated[int, Field(ge=0, le=256)] | Literal["auto"] = 0
    """Quantile bins from which each number gets up to 16 units of its own; `auto` is 4 to 128."""
    input_scale: bool = False
    """Learn a factor for each input, which quickly turns down those that do not matter."""
    ensemble: Annotated[int, Field(ge=1, le=64)] = 1
    """Networks trained per replicate, whose predictions are averaged."""
    seed: Seed | None = None
    """Seed of the weights and batch order, if not the study's."""
    watch_test: bool = False
    """Record test loss and accuracy at every epoch, for the plots only."""

    @property
    def tuned(self) -> bool:
        return self.learning_rate == "auto"


if TYPE_CHECKING:
    Sweep = Section
else:
    Sweep = create_model(
        "Sweep",
        __base__=Section,
        __doc__=Training.__doc__,
        **{name: swept(field) for name, field in Training.model_fields.items()},
    )

Depths = Annotated[list[Depth], Field(min_length=1), BeforeValidator(listed)]


class Grid(Section):
    """Every depth at every width."""

    depths: Depths
    """Numbers of hidden layers."""
    widths: Annotated[list[Count], Field(min_length=1), BeforeValidator(listed)]
    """Units in each hidden layer."""


class Budget(Section):
    """Networks of equal size and different depth."""

    parameters: Count | Literal["auto"]
    """Weights and biases in each, met within 10%. `auto` is the size of a 64-64 network."""
    depths: Depths
    """Numbers of hidden layers."""


class Entry(Section):
    """One item of `networks`: exactly one of `layers`, `grid` and `budget`."""

    layers: Annotated[list[Count], Field(min_length=1, max_length=limits.DEPTH)] | None = None
    """Units in each hidden layer, first layer first."""
    grid: Grid | None = None
    """Every depth at every width."""
    budget: Budget | None = None
    """Networks of equal size and different depth."""
    name: Annotated[str, Field(min_length=1, max_length=100)] | None = None
    """The network's name; for a grid, or a budget of several depths, a prefix to their names."""
    activations: list[names.Activation] | None = None
    """With `layers`, one activation per hidden layer."""
    training: Sweep = Sweep()
    """Overrides of the study's `training`."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(kind is not None for kind in (self.layers, self.grid, self.budget)) != 1:
            raise ValueError("give exactly one of `layers`, `grid` and `budget`")
        if self.activations and len(self.activations) != len(self.layers or []):
            raise ValueError("`activations` needs `layers`, and one name for each layer")
        return self


class Estimator(Section):
    """A baseline of your own, in the style of scikit-learn."""

    name: Annotated[str, Field(min_length=1, max_length=100)]
    """Its name in the results."""
    estimator: Annotated[str, Field(pattern=r"^\w+(\.\w+)+$")]
    """The class, such as `sklearn.svm.SVR`, from a package or a file in the working folder."""
    options: dict[str, JsonValue] = {}
    """The arguments that it is made with."""


def _kind_of_baseline(item: object) -> str:
    return "estimator" if isinstance(item, dict | Estimator) else "built-in"


Baseline = Annotated[
    Annotated[BuiltIn, Tag("built-in")] | Annotated[Estimator, Tag("estimator")],
    Discriminator(_kind_of_baseline),
]


def name_of(baseline: Baseline) -> str:
    return baseline if isinstance(baseline, str) else baseline.name


def _by_name(costs: object) -> object:
    """YAML reads a class such as `true` or `1` as no text."""
    return {str(key): cost for key, cost in costs.items()} if isinstance(costs, dict) else costs


class Verdict(Section):
    """How models are ranked."""

    metric: Metric = "loss"
    """The test metric that ranks models. `loss` is log loss or mean squared error."""
    margin: Positive | None = None
    """A gap too small to matter, in the metric's units. The default is 5% of the best error."""
    costs: Annotated[dict[str, Positive], BeforeValidator(_by_name)] = {}
    """The cost of missing each class, or else 1. `predicted` is then the cheapest decision."""


class Reference(Section):
    """Figures from elsewhere, which the report sets beside the replicates."""

    model: str
    """The name of one of the study's models."""
    values: dict[str, float]
    """Figures keyed by columns of `runs.csv`, such as `test_loss`."""
    source: str = ""
    """Who published them."""


class Gradients(Section):
    """Compare finite differences, hand-derived backpropagation and automatic differentiation."""

    network: str
    """The name of a small plain network of the study."""
    iterations: Annotated[int, Field(ge=1, le=10_000)] = 200
    """Steps of full-batch gradient descent with each gradient."""


class Study(Section):
    """One table, one way to split it, and the models to compare on it."""

    title: str | None = None
    """The study's heading in the report, if not its name."""
    data: Data
    """The table, and what to predict from it."""
    seed: Seed = 0
    """Seed of the splits, weights and batch order."""
    replay: bool = False
    """Draw the holdout as `train_test_split` does, and weights and batches as Keras 2.7 did."""
    split: Split = Split()
    """Which rows each replicate trains, stops and is tested on."""
    training: Sweep = Sweep()
    """How the networks are trained."""
    networks: Annotated[list[Entry], Field(min_length=1)] | None = None
    """Exactly the networks to train. Without them, layerlab [searches](search.md)."""
    effort: Effort = "standard"
    """How much work the search may do."""
    baselines: list[Baseline] = ["constant", "linear", "boosting"]
    """Other models that run on the same replicates, [your own](#an-item-of-baselines) too."""
    verdict: Verdict = Verdict()
    """How models are ranked."""
    export: Annotated[list[str], BeforeValidator(listed)] = []
    """Further models to write to `models/NAME/`, by name, such as `boosting` or `64-64`."""
    references: list[Reference] = []
    """Figures from elsewhere, to set beside ours."""
    gradients: Gradients | None = None
    """A comparison of three ways to compute one network's gradient."""

    @property
    def searches_once(self) -> bool:
        """Whether a search leaves out the further repeats."""
        return self.effort == "quick" and self.split.repeats == "auto"

    @model_validator(mode="before")
    @classmethod
    def _search_sizes_its_repeats(cls, keys: Any) -> Any:
        if not isinstance(keys, dict) or keys.get("networks") is not None:
            return keys
        split = {} if keys.get("split") is None else keys["split"]
        return {**keys, "split": {"repeats": "auto", **split}} if isinstance(split, dict) else keys

    @field_validator("baselines")
    @classmethod
    def _named_apart(cls, baselines: list[Baseline]) -> list[Baseline]:
        taken = set(get_args(BuiltIn))
        for own in (one for one in baselines if isinstance(one, Estimator)):
            if own.name in taken:
                raise ValueError(f"the name {own.name!r} is taken; give each baseline its own")
            taken.add(own.name)
        return [one for place, one in enumerate(baselines) if one not in baselines[:place]]

    @field_validator("split")
    @classmethod
    def _replay_finds_no_group(cls, split: Split, info: ValidationInfo) -> Split:
        return split.model_copy(update={"group": split.group}) if info.data.get("replay") else split

    @model_validator(mode="after")
    def _replayable(self) -> Self:
        if self.replay and (self.split.method != "holdout" or self.split.group is not None):
            raise ValueError("`replay` needs `split.method: holdout`, without `group`")
        return self


class Tracking(Section):
    """Where MLflow runs go. Needs the `mlflow` extra."""

    uri: Annotated[str, Field(repr=False)] = "sqlite:///mlflow.db"  # it can hold a password
    """MLflow's tracking URI."""
    experiment: str = "layerlab"
    """The experiment's name."""


class Config(Section):
    """A layerlab config file."""

    title: str = "layerlab report"
    """The report's heading."""
    studies: Annotated[dict[str, Study], Field(min_length=1)]
    """Studies by name. Each writes to `results/NAME/`."""
    tracking: Tracking | None = None
    """Send each network's results to MLflow."""

    @field_validator("studies")
    @classmethod
    def _safe_as_folders(cls, studies: dict[str, Study]) -> dict[str, Study]:
        taken = {"report.html", "readme.md"}
        for name in studies:
            if not re.fullmatch(r"\w([\w .-]{0,58}\w)?", name):
                raise ValueError(
                    f"the study name {name!r} is not safe as a folder; use up to 60 letters, "
                    "digits and `_`, with `-`, `.` or spaces between them"
                )
            if name.casefold() in taken:
                raise ValueError(f"the study name {name!r} clashes with another name in results/")
            taken.add(name.casefold())
        return studies
