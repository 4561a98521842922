"""What each rule runs: a function of the package, given its slice of the plan, in a worker."""

import os
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from layerlab import metrics
from layerlab.architecture import check_alone, resolve
from layerlab.errors import LayerlabError
from layerlab.evaluation.results import Results
from layerlab.files import read_json
from layerlab.pipeline.plan import REPORT, Plan, StudyPlan
from layerlab.pipeline.worker import UNUSED_BY_TRAINING, Worker
from layerlab.table import source

Files = Sequence[str]  # a rule's `output` or `log`
GPU_GRANTS = ("gpu", "nvidia_gpu", "gres")


class Jobs:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._general, self._tensorflow = Worker(), Worker(UNUSED_BY_TRAINING)

    def check_networks(self) -> None:
        """Refuse networks and metrics that cannot suit their table, before any job starts."""
        for study in self.plan.studies.values():
            networks = [n for n in study.networks.values() if not study.models[n.name].exists()]
            dimensions, whole = study.dimensions, True
            at_hand = (
                study.source.exists()
                if study.source
                else source.is_bundled(study.study.data.source)
            )
            metric = study.study.verdict.metric
            may_not_suit = metric != "loss" or any(isinstance(n.budget, int) for n in networks)
            if not dimensions and at_hand and may_not_suit:
                arguments = study.study.data, study.keys, study.source
                dimensions, whole = self._general.call(
                    "table.reading:preview_dimensions", *arguments
                )
            if dimensions and whole:  # the first rows of a sorted table can pass for classes
                metrics.check(metric, "classification" if dimensions.classes else "regression")
            for network in networks:
                if dimensions:
                    resolve(network, dimensions)
                else:
                    check_alone(network)

    def warm_up(self) -> None:
        """Import TensorFlow while the tables are read, if it will be needed."""
        for study in self.plan.studies.values():
            needed = [study.stamps["export"], *(study.models[name] for name in study.networks)]
            if not all(path.exists() for path in needed):
                self._tensorflow.preload("training.job")
                return

    def stamp(self, output: Files) -> None:
        path = Path(output[0])
        for older in path.parent.glob(f"{path.name.partition('-')[0]}-*.stamp"):
            older.unlink()
        path.touch()

    def download(self, study: StudyPlan, log: Files) -> None:
        self._run(log, "table.source:download", study.study.data, study.download)

    def read(self, study: StudyPlan, log: Files) -> None:
        arguments = study.study.data, study.keys, study.source, study.table
        self._run(log, "table.reading:write_table", *arguments)

    def split(self, study: StudyPlan, log: Files) -> None:
        settings = study.study.split, study.study.seed, study.study.replay
        self._run(log, "splits:write_splits", study.table, *settings, study.splits)

    def train(
        self, study: StudyPlan, key: str, threads: int, resources: Mapping[str, Any], log: Files
    ) -> None:
        name, start = study.model_at(key), time.perf_counter()
        network, replay = study.networks[name], study.study.replay
        arguments = network, study.table, study.splits, replay, threads, study.models[name]
        outcome = self._run_tensorflow(log, resources, "training.job:write_runs", *arguments)
        done = sum(study.models[other].exists() for other in study.networks)
        seconds = time.perf_counter() - start
        say(f"{study.name} [{done}/{len(study.networks)}] {name}: {outcome} ({seconds:.1f} s)")

    def baseline(self, study: StudyPlan, key: str, threads: int, log: Files) -> None:
        name = study.model_at(key)
        arguments = name, study.balance_for, study.table, study.splits, threads, study.models[name]
        self._run(log, "baselines:write_baseline", *arguments)

    def compare_gradients(self, study: StudyPlan, log: Files) -> None:
        assert study.study.gradients
        network = study.networks[study.study.gradients.network]
        arguments = network, study.study.gradients.iterations, study.table, study.splits
        function = "gradients.comparison:write_comparison"
        self._run_tensorflow(log, {}, function, *arguments, study.gradients[0])
        self._run(log, "figures.answer:write_gradient_figures", *study.gradients)

    def describe(self, study: StudyPlan, log: Files) -> None:
        arguments = study.table, study.splits, study.study.split, study.documents["dataset"]
        self._run(log, "evaluation.dataset:write_dataset", *arguments)

    def evaluate(self, study: StudyPlan, scores: str, log: Files) -> None:
        self._run(
            log, "evaluation.tables:write_tables", _results(study), study.folder, Path(scores)
        )

    def verdict(self, study: StudyPlan, scores: str, log: Files) -> None:
        settings = study.study.verdict, study.study.references
        arguments = _results(study), Path(scores), *settings, study.folder
        self._run(log, "evaluation.verdict:write_verdict", *arguments)

    def hard_rows(self, study: StudyPlan, output: Files, log: Files) -> None:
        self._run(log, "evaluation.hard_rows:write_hard_rows", _results(study), *map(Path, output))

    def export(
        self, study: StudyPlan, threads: int, resources: Mapping[str, Any], log: Files
    ) -> None:
        name = recommended(study)
        inputs = study.networks[name], study.study.data, study.table, study.models[name]
        outputs = study.folder / "model", study.documents["importance"]
        arguments = *inputs, study.finals[name], threads, *outputs
        self._run_tensorflow(log, resources, "model.export:export", *arguments)

    def plot_data(self, study: StudyPlan, log: Files) -> None:
        self._run(log, "figures.data:write_figures", study.table, study.data_figures)

    def plot_network(self, study: StudyPlan, key: str, log: Files) -> None:
        name = study.model_at(key)
        results = Results(study.table, study.splits, {name: study.models[name]})
        self._run(log, "figures.network:write_figures", results, study.network_figures[name])

    def plot_comparison(self, study: StudyPlan, output: Files, log: Files) -> None:
        self._run(
            log, "figures.comparison:write_figures", study.documents["verdict"], Path(output[0])
        )

    def plot_errors(self, study: StudyPlan, output: Files, log: Files) -> None:
        arguments = _results(study), study.documents["verdict"], study.documents["hard"]
        self._run(log, "figures.answer:write_error_figures", *arguments, Path(output[0]))

    def plot_model(self, study: StudyPlan, output: Files, log: Files) -> None:
        arguments = study.documents["importance"], Path(output[0])
        self._run(log, "figures.answer:write_model_figures", *arguments)

    def unpack_figures(self, study: StudyPlan, output: Files, log: Files) -> None:
        arguments = study.bundles, study.network_figures, Path(output[0])
        self._run(log, "figures.folder:write_folder", *arguments)

    def report(self, log: Files) -> None:
        from layerlab.report import StudyFiles

        studies = [
            StudyFiles(s.name, s.shareable_config, s.documents, s.bundles, s.network_figures)
            for s in self.plan.studies.values()
        ]
        arguments = self.plan.config.title, studies, self.plan.templates, REPORT
        self._run(log, "report:write_report", *arguments)

    def track(self, output: Files, log: Files) -> None:
        """A failure costs nothing else, and is left in the stamp so that the next run retries."""
        failure = ""
        try:
            for study in self.plan.studies.values():
                files = {name: study.models[name] for name in study.networks}
                arguments = study.name, study.shareable_config, study.folder, files
                self._run(log, "tracking:send", self.plan.config.tracking, *arguments)
        except LayerlabError as error:
            say(failure := f"Warning: MLflow tracking failed, and the next run will retry. {error}")
        Path(output[0]).write_text(failure, encoding="utf-8")

    def finish(self) -> None:
        for stamp in self.plan.tracked:
            if stamp.exists() and stamp.stat().st_size:
                stamp.unlink()
        if REPORT.exists():
            say(f"Report: {REPORT.resolve()}")

    def _run(self, log: Files, function: str, *arguments: object) -> Any:
        return self._general.call(function, *arguments, log=Path(log[0]))

    def _run_tensorflow(
        self, log: Files, resources: Mapping[str, Any], function: str, *arguments: object
    ) -> Any:
        gpu = any(map(resources.get, GPU_GRANTS)) or "SLURM_JOB_GPUS" in os.environ
        return self._tensorflow.call(function, *arguments, log=Path(log[0]), gpu=gpu)


def _results(study: StudyPlan) -> Results:
    return Results(study.table, study.splits, study.models)


def recommended(study: StudyPlan) -> str:
    """The first network stands in until there is a verdict on the present ones."""
    path = study.documents["verdict"]
    name = read_json(path)["recommended"] if path.exists() else None
    return name if name in study.networks else next(iter(study.networks))


def say(line: str) -> None:
    sys.stderr.write(line + "\n")
