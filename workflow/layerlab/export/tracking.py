"""Send each network's settings, curves and metrics to MLflow, once."""

import os
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from layerlab.config.networks import layers_text, spelled
from layerlab.config.schema import Tracking
from layerlab.errors import LayerlabError
from layerlab.evaluation.findings import Verdict
from layerlab.files import digest

KEY = "layerlab.key"


def send(
    tracking: Tracking,
    study: str,
    config: dict[str, Any],
    verdict: Verdict,
    history_path: Path,
    runs: dict[str, str],
) -> None:
    """`runs` tells each network's results from any others."""
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "20")
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    try:
        from mlflow import MlflowClient
        from mlflow.entities import Metric, Param
    except ImportError:
        raise LayerlabError('Install the extra: pip install ".[mlflow]" in the checkout.') from None

    client = MlflowClient(tracking.uri)
    known = client.get_experiment_by_name(tracking.experiment)
    experiment = known.experiment_id if known else client.create_experiment(tracking.experiment)
    history = pd.read_parquet(history_path)
    history = history.filter(regex="^(model|epoch|learning_rate|[a-z]+_(loss|accuracy))$")

    for model in verdict.networks:
        name = model.model
        key = digest(study, name, runs[name])
        earlier = client.search_runs([experiment], f"tags.`{KEY}` = '{key}'")
        if any(run.info.status == "FINISHED" for run in earlier):
            continue
        for interrupted in earlier:
            client.delete_run(interrupted.info.run_id)

        now, facts = int(time.time() * 1000), model.model_dump()
        settings = {fact: facts[fact] for fact in ("depth", "parameters", "replicates")}
        settings |= {"layers": layers_text(model.layers), **facts["settings"]}
        scores = [
            Metric(metric, value, now, 0)
            for metric, value in {"failed": model.failed, **model.means}.items()
            if np.isfinite(value)
        ]
        curves = history[history.model == name].groupby("epoch").mean(numeric_only=True)
        scores += [
            Metric(f"epoch_{curve}", value, now, epoch)
            for (epoch, curve), value in curves.stack().items()
            if np.isfinite(value)
        ]
        run = client.create_run(experiment, tags={KEY: key, "study": study}, run_name=name).info
        client.log_batch(run.run_id, scores, [Param(k, spelled(v)) for k, v in settings.items()])
        client.log_dict(run.run_id, {"studies": {study: config}}, "config.yaml")
        client.set_terminated(run.run_id)
