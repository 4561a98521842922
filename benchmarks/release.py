"""Reruns and predictions, beside those of an earlier commit in the same environment."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from layerlab.config.loading import read_yaml
from scale import write_table
from timing import Timing, timed

ROOT = Path(__file__).parents[1].resolve()
COMMAND = [sys.executable, "-P", "-c", "from layerlab.cli import main; main()"]
CALLS = """
import sys, timeit, pandas, layerlab
folder, rows = sys.argv[1], pandas.read_csv("t.csv")
loaded = layerlab.load(folder).predict if hasattr(layerlab, "load") else None
for some in (rows[:1], pandas.concat([rows] * (100_000 // len(rows)))):
    call = lambda: loaded(some) if loaded else layerlab.predict(folder, some)
    print(min(timeit.repeat(call, number=1, repeat=4)))
"""


def typical(command: list[str], folder: Path, **variables: str) -> Timing:
    timings = [timed(command, folder, **variables) for _ in range(5)]
    middle = statistics.median(timing.seconds for timing in timings)
    return Timing(middle, 0, max(timing.job_megabytes for timing in timings), "")


def measure(checkout: Path, folder: Path) -> dict[str, float]:
    own = {"PYTHONPATH": str(checkout / "workflow")}
    write_table(folder / "t.csv", 5_000, 20, 2)
    (folder / "one.csv").write_text("\n".join((folder / "t.csv").read_text().splitlines()[:2]))
    listed = read_yaml(ROOT / "config.yaml")["studies"]["diabetes"]
    made_up = {"data": {"source": "t.csv", "target": "y"}, "networks": [{"layers": [64, 64]}]}
    config = {"studies": {"diabetes": listed, "s": {**made_up, "split": {"repeats": 1}}}}

    def run() -> float:
        (folder / "config.yaml").write_text(json.dumps(config))
        return timed([*COMMAND, "run"], folder, **own).seconds

    found = {"first run": run(), "nothing to do": run()}
    config["title"] = "Another title"
    found["title edited"] = run()
    listed["networks"].append({"layers": [12]})
    found["one network added"] = run()
    for model in sorted(folder.glob("results/s/*/model.json")):
        name = model.parent.name
        one = typical([*COMMAND, "predict", str(model.parent), "one.csv"], folder, **own)
        calls = timed([sys.executable, "-c", CALLS, str(model.parent)], folder, **own)
        found |= {f"{name}: command, 1 row": one.seconds, f"{name}: its MB": one.job_megabytes}
        labels = f"{name}: Python, 1 row", f"{name}: Python, 100,000 rows"
        found |= dict(zip(labels, map(float, calls.output.split()), strict=True))
    found["import pandas"] = typical([sys.executable, "-c", "import pandas"], folder).seconds
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", nargs="?", default="107ca06")
    with tempfile.TemporaryDirectory() as scratch:
        checkout, old, new = (Path(scratch, name) for name in ("checkout", "old", "new"))
        subprocess.run(["git", "clone", "--quiet", ROOT, checkout], check=True)
        commit = parser.parse_args().commit
        subprocess.run(["git", "checkout", "--quiet", commit], cwd=checkout, check=True)
        old.mkdir(), new.mkdir()
        before, now = measure(checkout, old), measure(ROOT, new)
    print(f"{'seconds':32}{commit:>10}{'now':>10}")
    for label, value in now.items():
        print(f"{label:32}{before.get(label, float('nan')):10.4g}{value:10.4g}")


if __name__ == "__main__":
    main()
