"""Time whole commands, with the peak memory of all their processes."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

LAYERLAB = str(Path(sys.executable).with_name("layerlab"))


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float  # of all processes together, counting shared pages once
    job_megabytes: float  # of the largest one
    output: str


def timed(command: list[str], folder: Path, **variables: str) -> Timing:
    unset = ("OPENBLAS_", "LAYERLAB_", "PYTHONDONTWRITEBYTECODE")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(unset)} | variables
    peaks, done = [(0, 0)], threading.Event()

    def watch(root: psutil.Process) -> None:
        while not done.wait(0.02 if time.perf_counter() - start < 1 else 2):
            with suppress(psutil.Error):
                memory = [p.memory_full_info() for p in (root, *root.children(recursive=True))]
                peaks.append((sum(m.pss for m in memory), max(m.rss for m in memory)))

    with tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = psutil.Popen(
            command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=errors, text=True
        )
        threading.Thread(target=watch, args=[process]).start()
        output = process.communicate()[0]
        seconds = time.perf_counter() - start
        done.set()
        if process.returncode:
            errors.seek(0)
            sys.exit(errors.read())
    total, job = (max(peak) / 1e6 for peak in zip(*peaks, strict=True))
    return Timing(seconds, total, job, output)


def timed_run(config: dict[str, Any], folder: Path, *targets: str) -> Timing:
    (folder / "config.yaml").write_text(json.dumps(config))
    return timed([LAYERLAB, "run", *targets], folder)
