"""Small studies for the tests: in this process, or through Snakemake."""

import copy
import json
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd

from layerlab.config.networks import expand
from layerlab.config.schema import Study
from layerlab.config.table import Data
from layerlab.data.dimensions import Dimensions
from layerlab.data.reading import read_table
from layerlab.data.splits import make_splits
from layerlab.data.table import Column, Layout, Table
from layerlab.models import metrics
from layerlab.pipeline.plan import StudyPlan
from layerlab.predict.rows import RowReader

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
SNAKEMAKE = [str(BIN / "snakemake"), "-s", str(ROOT / "Snakefile")]


def bundled(name):
    return read_table(Data(source=f"sklearn:{name}", target="target"), {}, None)


def read(path, target="y", keys=None, **options):
    return read_table(Data(source=path.name, target=target, **options), keys or {}, path)


def table_of(x, y):
    """A table of numeric features. Integer targets are classes."""
    classes = [str(label) for label in range(y.max() + 1)] if y.dtype.kind == "i" else []
    columns = [Column(f"x{i}", "number") for i in range(x.shape[1])]
    columns.append(Column("y", "category" if classes else "number", "target", levels=classes))
    rows = np.arange(len(y))
    return Table(columns, Layout(), len(y), np.column_stack([x, y]), rows, rows + 2)


def blobs(rows=90, classes=3, columns=4, distance=3.0, seed=0):
    random = np.random.default_rng(seed)
    y = random.permutation(rows) % classes
    return random.normal(size=(rows, columns)) + distance * np.eye(classes, columns)[y], y


def frame_of(x, y):
    return pd.DataFrame(x.round(4)).add_prefix("x").assign(y=y)


def study_of(**keys):
    return Study.model_validate({"data": {"source": "unused", "target": "y"}, **keys})


def plans_of(config):
    return {name: StudyPlan(name, study, config) for name, study in config.studies.items()}


def train(table, layers=(8,), split=None, replicates=None, threads=1, **training):
    """One network's runs, and the replicates."""
    from layerlab.models.training.network import train_network

    study = study_of(split=split or {}, training=training, networks=[{"layers": list(layers)}])
    replicates = replicates or make_splits(table, study.split, study.seed).replicates
    [network] = expand("test", study)
    runs = train_network(network, table, Dimensions.of(table), replicates, threads=threads)
    return runs, replicates


def score(metric, table, runs, replicates):
    actual = table.y[np.concatenate([replicate.test for replicate in replicates])]
    return metrics.score(metric, actual, runs.predicted)


class Project:
    """A user's folder."""

    def __init__(self, folder, config=None):
        self.folder, self.config, self.results = folder, config, folder / "results"
        folder.mkdir(exist_ok=True)

    def command(self, *flags, cores=1):
        (self.folder / "my.yaml").write_text(json.dumps(self.config, ensure_ascii=False))
        return [*SNAKEMAKE, "--configfile", "my.yaml", "--cores", str(cores), *flags]

    def copy(self, folder):
        """With its results, but without what Snakemake remembers."""
        shutil.copytree(
            self.folder, folder, ignore=shutil.ignore_patterns(".snakemake"), dirs_exist_ok=True
        )
        twin = Project(folder, copy.deepcopy(self.config))
        twin.study = twin.config["studies"]["s"]
        return twin

    def start(self, *flags):
        with (self.folder / "console").open("w") as console:
            return subprocess.Popen(
                self.command(*flags),
                cwd=self.folder,
                stdout=console,
                stderr=console,
                start_new_session=True,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )

    def wait_for(self, pattern, count=1):
        wait_until(lambda: len(list(self.results.glob(pattern))) >= count)

    def run(self, *flags, cores=1, succeed=True):
        """On one core, as the tests run side by side and each process traces networks anew."""
        self.output = run(self.command(*flags, cores=cores), self.folder, succeed)
        return self

    @property
    def trained(self):
        """The networks that the last run trained, by its lines of progress."""
        return sorted(re.findall(r"^.* \[\d+/\d+\] (.*): \d+ replicate", self.output, re.M))

    def runs(self, study):
        runs = pd.read_csv(self.results / study / "runs.csv", dtype={"model": str})
        return runs.set_index(["model", "replicate"]).sort_index()

    def json(self, path):
        return json.loads((self.results / path).read_text())

    @property
    def model(self):
        return {path.name: path.read_bytes() for path in self.results.glob("s/model/[!.]*")}

    @property
    def report(self):
        return (self.results / "report.html").read_text()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def run(command, folder, succeed=True, **options):
    done = subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )
    assert (done.returncode == 0) == succeed, done.stdout
    assert "Traceback" not in done.stdout and '  File "' not in done.stdout, done.stdout
    return done.stdout


def small_project(folder, networks=([4], [6, 3])):
    project = Project(folder)
    frame_of(*blobs()).to_csv(folder / "données 1.csv", index=False)
    study = {
        "data": {"source": "données 1.csv", "target": "y"},
        "split": {"folds": 3, "repeats": 1},
        "training": {"epochs": 15},
        "networks": [{"layers": layers} for layers in networks],
        "baselines": ["constant"],
    }
    project.config, project.study = {"studies": {"s": study}}, study
    return project


def all_rows(model, table, reading):
    """New rows as a model's description reads them, and the notes on them."""
    reader = RowReader(model, table, reading)
    blocks = [*reader]
    values, row_notes = (
        np.concatenate([getattr(block, part) for block in blocks])
        for part in ("values", "row_notes")
    )
    return SimpleNamespace(values=values, row_notes=row_notes, notes=reader.notes)
