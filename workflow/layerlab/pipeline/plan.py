"""Every file that a config leads to.

A working file's name holds a digest of all that it depends on, so a change asks for a new file
and nothing stale is ever read. Files with fixed names depend on a stamp named in the same way.
"""

from functools import cached_property
from pathlib import Path
from typing import Any

from layerlab.architecture import Dimensions
from layerlab.config.networks import expand
from layerlab.config.schema import ColumnName, Config, Study
from layerlab.files import checksum, digest
from layerlab.pipeline.code import code_digest, workflow_folder
from layerlab.table import source

RESULTS = Path("results")
REPORT = RESULTS / "report.html"
STAMPED = {
    "describe": "evaluation.dataset",
    "evaluate": "evaluation.tables",
    "verdict": "evaluation.verdict",
    "hard_rows": "evaluation.hard_rows",
    "export": "model.export",
    "plot": "figures.comparison figures.answer figures.folder",
}


class StudyPlan:
    def __init__(self, name: str, study: Study) -> None:
        self.name, self.study, self.folder = name, study, RESULTS / name
        self.networks = {network.name: network for network in expand(name, study)}
        data = study.data
        source.check_source(data.source, f"studies.{name}.data.source")
        self.source = source.local_path(data.source)
        content = checksum(self.source) if self.source else None
        self.download = None
        if source.is_url(data.source):
            folder = self.folder / "download" / digest(data.source, data.sha256)
            self.source = self.download = folder / source.download_name(data.source)
        self.keys: dict[str, ColumnName] = study.split.model_dump(
            include={"group", "time"}, exclude_none=True
        )

        self.table = self.work(
            "table.npz", content, data.model_dump(), self.keys, code_digest("table.reading")
        )
        self.splits = self.work(
            "splits.npz",
            self.table.name,
            study.split.model_dump(),
            study.seed,
            study.replay,
            code_digest("splits", "numpy"),
        )
        engine = code_digest("training.job", "tensorflow", "keras")
        self.models = {
            name: self.work("network.npz", self.splits.name, network.identity, engine)
            for name, network in self.networks.items()
        }
        self.network_figures = {
            name: self.work("panels.json", path.name, code_digest("figures.network"))
            for name, path in self.models.items()
        }
        self.finals = {
            name: self.work("final.npz", path.name, code_digest("model.export"))
            for name, path in self.models.items()
        }
        # Networks with class weights would beat any baseline that may not use them.
        weighted = any(n.training.class_weight != "none" for n in self.networks.values())
        self.balance_for = study.verdict.metric if weighted else None
        for baseline in study.baselines:
            key = baseline, self.balance_for, code_digest("baselines", "scikit-learn")
            self.models[baseline] = self.work("baseline.npz", self.splits.name, *key)
        self.data_figures = self.work("scatter.json", self.table.name, code_digest("figures.data"))
        self.gradients: list[Path] = []  # the comparison and its figure, if asked for
        if asked := study.gradients:
            code = code_digest("gradients.comparison") + code_digest("figures.answer")
            basis = self.models[asked.network].name, asked.iterations, code
            self.gradients = [
                self.work(kind, *basis) for kind in ("gradients.json", "descent.json")
            ]

    def work(self, kind: str, *depends_on: object) -> Path:
        stem, suffix = kind.split(".")
        return self.folder / "work" / f"{stem}-{digest(*depends_on)}.{suffix}"

    @cached_property
    def stamps(self) -> dict[str, Path]:
        """Each holds the stage's own code and settings; file times carry changes downstream."""
        settings = {
            "describe": self.splits.name,
            "evaluate": [(name, path.name) for name, path in self.models.items()],
            "verdict": self.study.model_dump(include={"verdict", "references"}),
            "plot": [path.name for path in (*self.bundles, *self.network_figures.values())],
        }
        return {
            stage: self.work(f"{stage}.stamp", settings.get(stage), *map(code_digest, code.split()))
            for stage, code in STAMPED.items()
        }

    @property
    def bundles(self) -> list[Path]:
        """The figures that are not of a single network."""
        fixed = [
            self.folder / "work" / f"{n}-figures.json" for n in ("comparison", "error", "model")
        ]
        return [self.data_figures, *fixed, *self.gradients[1:]]

    @property
    def documents(self) -> dict[str, Path]:
        return {
            "dataset": self.folder / "dataset.json",
            "verdict": self.folder / "verdict.json",
            "hard": self.folder / "work" / "hard-rows.json",
            "importance": self.folder / "work" / "importance.json",
            **({"gradients": self.gradients[0]} if self.gradients else {}),
        }

    @property
    def products(self) -> list[Path]:
        """All that a finished study has. Snakemake remakes only what is asked for by name."""
        tables = ("runs.csv", "summary.csv", "history.parquet", "predictions.parquet")
        others = ("hard_rows.csv", "model/model.keras", "model/model.json", "figures")
        return [
            self.table,
            self.splits,
            *self.models.values(),
            *self.network_figures.values(),
            *self.bundles,
            *self.documents.values(),
            *self.stamps.values(),
            *(self.folder / name for name in (*tables, *others)),
        ]

    def model_at(self, key: str) -> str:
        """The name of a model whose runs or figures have this digest."""
        return self._names[key]

    @cached_property
    def _names(self) -> dict[str, str]:
        files = [*self.models.items(), *self.network_figures.items()]
        return {path.stem.rpartition("-")[2]: name for name, path in reversed(files)}

    @property
    def dimensions(self) -> Dimensions | None:
        """None until the table has been read."""
        return self._dimensions if self.table.exists() else None

    @cached_property
    def _dimensions(self) -> Dimensions:
        return Dimensions.stored(self.table)

    @property
    def shareable_config(self) -> dict[str, Any]:
        """The study with its defaults filled in, as a config that gives the same results."""
        keys = self.study.model_dump(exclude={"training", "networks"}, exclude_none=True)
        keys["data"]["source"] = source.shareable(self.study.data.source)
        keys["networks"] = [network.as_entry() for network in self.networks.values()]
        return keys


class Plan:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.studies = {name: StudyPlan(name, study) for name, study in config.studies.items()}
        self.templates = workflow_folder() / "report"
        self.report_stamp = self._stamp(
            "report",
            config.title,
            [(name, study.shareable_config) for name, study in self.studies.items()],
            [checksum(path) for path in sorted(self.templates.rglob("*")) if path.is_file()],
            code_digest("report"),
        )
        self.tracked: list[Path] = []
        if config.tracking:
            models = [[n, *map(str, s.models.items())] for n, s in self.studies.items()]
            stamp = self._stamp("tracked", config.tracking.model_dump(), models)
            self.tracked = [stamp.with_suffix(".txt")]

    def _stamp(self, stage: str, *depends_on: object) -> Path:
        return RESULTS / ".work" / f"{stage}-{digest(*depends_on)}.stamp"

    @property
    def report_inputs(self) -> list[Path]:
        return [
            path
            for study in self.studies.values()
            for path in (*study.documents.values(), *study.bundles, *study.network_figures.values())
        ]

    @property
    def products(self) -> list[Path]:
        return [path for study in self.studies.values() for path in study.products]
