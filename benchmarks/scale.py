"""Time each stage and command, on made-up tables of several shapes."""

import argparse
import re
import shutil
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from playwright.sync_api import sync_playwright
from pyarrow import csv

from layerlab.config.loading import read_yaml
from timing import LAYERLAB, Timing, timed, timed_run

ONE = {"networks": [{"layers": [64, 64]}], "split": {"repeats": 1}}
MANY = {**ONE, "networks": [{"grid": {"depths": [1, 2, 3, 4], "widths": [*range(4, 54)]}}]}
# Rows, columns, classes (0 for regression), and the study's keys.
SHAPES: dict[str, tuple[int, int, int, dict[str, Any]]] = {
    "networks": (300, 8, 3, MANY),
    "classes": (20_000, 16, 26, ONE),
    "columns": (5_000, 500, 2, ONE),
    "50k": (50_000, 50, 0, {}),
    "500k": (500_000, 50, 0, {}),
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


def opening_seconds(page: Path) -> float:
    """The least of five times that Chromium takes to load and draw it."""
    times = []
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for tab in (browser.new_page() for _ in range(5)):
            start = time.perf_counter()
            tab.goto(page.as_uri())
            tab.evaluate("new Promise(drawn => requestAnimationFrame(() => setTimeout(drawn)))")
            times.append(time.perf_counter() - start)
    return min(times)


def shape(name: str, folder: Path) -> None:
    rows, columns, classes, keys = SHAPES[name]
    write_table(folder / "t.csv", rows, columns, classes)
    study = {"data": {"source": "t.csv", "target": "y"}, **keys}
    show("init", timed([LAYERLAB, "init", "t.csv", "--target", "y"], folder))
    show("run", timed_run({"studies": {"s": study}}, folder))
    show("nothing to do", timed([LAYERLAB, "run"], folder))
    show("predict", timed([LAYERLAB, "predict", "results/s", "t.csv"], folder))


def main() -> None:
    parser, cases = argparse.ArgumentParser(description=__doc__), ["default", *SHAPES]
    parser.add_argument("output", type=Path, help="gets a new folder for each case")
    parser.add_argument("--cases", nargs="+", choices=cases, default=cases)
    arguments = parser.parse_args()
    for case in arguments.cases:
        print(case, flush=True)
        (folder := arguments.output.resolve() / case).mkdir(parents=True)
        if case == "default":
            show("run", timed_run(read_yaml(Path(__file__).parents[1] / "config.yaml"), folder))
        else:
            shape(case, folder)
        seconds: Counter[str] = Counter()
        for log in folder.glob("results/*/logs/*.log"):
            *_, last = re.findall(r"\((\S+) s\)", log.read_text())
            seconds[log.name.partition("-")[0]] += float(last)
        print("  jobs:", ", ".join(f"{job} {total:.1f}" for job, total in seconds.most_common(8)))
        page = folder / "results/report.html"
        print(
            f"  report: {page.stat().st_size / 1e6:.1f} MB, {opening_seconds(page):.2f} s to open"
        )


if __name__ == "__main__":
    main()
