"""Studies whose models are never trained: each one's true error is given, and its luck is drawn."""

from dataclasses import replace

import numpy as np

from layerlab.config import schema
from layerlab.config.networks import expand
from layerlab.data.dimensions import Dimensions
from layerlab.data.splits import make_splits
from layerlab.evaluation.study_runs import StudyRuns
from layerlab.evaluation.tables import scores
from layerlab.evaluation.verdict import make_verdict
from layerlab.models.architecture import resolve
from layerlab.models.runs import ModelRuns, NetworkFacts
from studies import study_of, table_of

OUTCOMES = ["kept_epoch", "train_loss", "validation_loss", "train_error", "learning_rate"]


class Imagined:
    """The target is noise of variance 1, so a mean squared error of 1 is perfect."""

    def __init__(self, folder, seed=0, rows=600, **keys):
        self.folder, self.seed, self.study = folder, seed, study_of(**keys)
        self.networks, random = expand("s", self.study), np.random.default_rng(seed)
        self.table = table_of(
            np.column_stack([np.arange(rows), random.normal(size=(rows, 5))]),
            random.normal(size=rows),
        )
        if self.study.split.time is not None:
            self.table.columns[0] = replace(self.table.columns[0], role="time")
        self.size = Dimensions.of(self.table)
        self.splits = make_splits(self.table, self.study.split, seed)
        self.table.save(folder / "table.npz")
        self.splits.save(folder / "splits.npz")

    def runs(self, model, error, batch="all", fewer=False):
        """`error` may have an item per replicate. A fifth of the excess recurs with the rows."""
        replicates, name = self.splits.batch(batch, fewer), getattr(model, "name", model)
        random = np.random.default_rng([self.seed, *name.encode()])
        habit = random.normal(size=len(self.table.y))
        predicted = [
            np.sqrt(own - 1)
            * (0.2**0.5 * habit[one.test] + 0.8**0.5 * random.normal(size=len(one.test)))
            for one, own in zip(replicates, np.resize(error, len(replicates)), strict=True)
        ]
        ones = np.ones((len(replicates), 1))
        outcomes = {"status": np.full(len(ones), "ok")}
        if isinstance(model, str):
            return ModelRuns(None, np.concatenate(predicted), outcomes, {}, {})
        architecture, settings = resolve(model, self.size)
        facts = NetworkFacts(
            layers=architecture.layers,
            activations=model.activations,
            parameters=architecture.parameters,
            settings=settings,
        )
        outcomes |= dict.fromkeys([*OUTCOMES, "weight_decay"], ones[:, 0])
        outcomes["epochs"] = np.full(len(ones), 50)
        evidence = dict.fromkeys(["dead", "silent", "saturated", "gradient"], ones * 0)
        return ModelRuns(facts, np.concatenate(predicted), outcomes, {"train_loss": ones}, evidence)

    def saved(self, runs):
        for name, one in runs.items():
            one.save(self.folder / f"{name}.npz")
        files = {name: self.folder / f"{name}.npz" for name in runs}
        return StudyRuns(self.folder / "table.npz", self.folder / "splits.npz", files)

    def verdict(self, error_of, **baselines):
        runs = {one.name: self.runs(one, error_of(one)) for one in self.networks}
        self.results = self.saved(runs | {n: self.runs(n, e) for n, e in baselines.items()})
        return make_verdict(self.results, scores(self.results), schema.Verdict(), [], self.networks)
