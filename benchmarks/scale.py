"""Time each stage, command and kind of rerun, on made-up tables of several shapes."""

import argparse
import re
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from layerlab.config.loading import read_yaml
from timing import LAYERLAB, Timing, timed, timed_run

ONE = [{"layers": [64, 64]}]
# Rows, columns, classes (0 for regression), networks.
SHAPES: dict[str, tuple[int, int, int, list[Any]]] = {
    "classes": (20_000, 16, 26, ONE),
    "columns": (5_000, 500, 2, ONE),
    "50k": (50_000, 50, 0, ONE),
    "500k": (500_000, 50, 0, ONE),
    "networks": (300, 8, 3, [{"layers": [16], "training": {"seed": list(range(200))}}]),
}


def write_table(path: Path, rows: int, columns: int, classes: int) -> None:
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, columns)).round(4)
    signal = np.tanh(x[:, :8] @ random.normal(size=(8, 12)) / 2) @ random.normal(
        size=(12, classes or 1)
    )
    signal += random.normal(0, 0.5, signal.shape)
    y = np.char.add("c", signal.argmax(axis=1).astype(str)) if classes else signal[:, 0]
    csv.write_csv(pa.table({**{f"x{i}": column for i, column in enumerate(x.T)}, "y": y}), path)


def show(label: str, timing: Timing) -> None:
    memory = f"{timing.megabytes:.0f} MB in all, {timing.job_megabytes:.0f} MB a job"
    print(f"  {label:24} {timing.seconds:6.1f} s  {memory}", flush=True)


def shape(name: str, folder: Path) -> None:
    rows, columns, classes, networks = SHAPES[name]
    write_table(folder / "t.csv", rows, columns, classes)
    study = {
        "data": {"source": "t.csv", "target": "y"},
        "split": {"repeats": 1},
        "training": {"learning_rate": 0.005},
        "networks": networks,
    }
    show("init", timed([LAYERLAB, "init", "t.csv", "--target", "y"], folder))
    show("run", timed_run({"studies": {"s": study}}, folder))
    show("nothing to do", timed([LAYERLAB, "run"], folder))
    show("predict", timed([LAYERLAB, "predict", "results/s/model", "t.csv"], folder))
    seconds: Counter[str] = Counter()
    for log in folder.glob("results/s/logs/*.log"):
        seconds[log.name.partition("-")[0]] += float(
            re.findall(r"\((\S+) s\)", log.read_text())[-1]
        )
    print("  jobs:", ", ".join(f"{job} {total:.1f}" for job, total in seconds.most_common()))
    print(f"  report: {(folder / 'results/report.html').stat().st_size / 1e6:.1f} MB")


def reruns(folder: Path) -> None:
    config = read_yaml(Path(__file__).parents[1] / "config.yaml")
    listed = config["studies"]["diabetes"]
    show("first run", timed_run(config, folder))
    show("nothing to do", timed_run(config, folder))
    config["title"] = "Another title"
    show("title edited", timed_run(config, folder))
    listed["networks"].append({"layers": [12]})
    show("one network added", timed_run(config, folder))
    listed["networks"].pop()
    show("one network removed", timed_run(config, folder))
    listed["verdict"] = {"metric": "mae"}
    show("ranking metric changed", timed_run(config, folder))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--cases", nargs="+", choices=["reruns", *SHAPES], default=["reruns", *SHAPES]
    )
    for case in parser.parse_args().cases:
        print(case)
        with tempfile.TemporaryDirectory() as folder:
            reruns(Path(folder)) if case == "reruns" else shape(case, Path(folder))


if __name__ == "__main__":
    main()
