"""The answer, as verdict.json and summary.csv. The report's templates put it into words."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from layerlab import metrics
from layerlab.config.networks import layers_text
from layerlab.config.schema import Reference, Verdict
from layerlab.errors import LayerlabError, suggest
from layerlab.evaluation import failures
from layerlab.evaluation.effects import effects, grid_edges
from layerlab.evaluation.results import Results
from layerlab.evaluation.selection import TOLERATED_FAILURES, Candidates, choose, corrected_estimate
from layerlab.evaluation.statistics import ALPHA, Design, holm
from layerlab.files import write_json
from layerlab.runs import DEAD_LAYER, Runs
from layerlab.spreadsheet import write_csv

DEFAULT_MARGIN = 0.05  # of the best network's error
MATRIX_CLASSES = 10  # with more, only the commonest confusions are kept
Errors = dict[str, np.ndarray]  # per model, one error per split


def write_verdict(
    results: Results, scores: Path, settings: Verdict, references: list[Reference], folder: Path
) -> None:
    runs = pd.read_parquet(scores)
    verdict = make_verdict(results, runs, settings)
    verdict["references"] = [line for one in references for line in _beside(one, runs)]
    write_json(folder / "verdict.json", verdict)

    summary = pd.DataFrame(verdict["models"].values())
    summary["layers"] = summary.layers.map(layers_text, na_action="ignore")
    summary["flags"] = summary["flags"].map("; ".join, na_action="ignore")
    summary = summary.drop(
        columns=[
            "settings",
            "activations",
            "causes",
            "evidence",
            "floor",
            "confusion",
            "train_error",
        ]
    )
    write_csv(folder / "summary.csv", summary.astype({"depth": "Int64", "parameters": "Int64"}))


def make_verdict(results: Results, runs: pd.DataFrame, settings: Verdict) -> dict[str, Any]:
    metric = settings.metric
    metrics.check(metric, results.table.task, f"test_{metric}" in runs.dropna(axis=1, how="all"))
    design = Design.of(results.splits.replicates)
    models = _summaries(results, runs, design, metric)
    errors = {
        str(name): design.per_split(metrics.as_error(metric, lines[f"test_{metric}"].to_numpy()))
        for name, lines in runs.groupby("model")
    }
    networks = {name: model for name, model in models.items() if model["kind"] == "network"}
    names = sorted(networks)  # so that ties do not depend on the order of the config
    candidates = Candidates(
        names,
        np.array([networks[name]["parameters"] for name in names]),
        np.array([networks[name]["failed"] / len(design.split) for name in names]),
    )
    best, recommended = (
        names[i] for i in choose(np.array([errors[name] for name in names]), candidates, design)
    )
    baselines = {
        name: _against(name, {n: errors[n] for n in [name, *names]}, best, design)
        for name in models
        if name not in networks
    }
    for name, gap in (_gaps({n: errors[n] for n in names}, best, design) | baselines).items():
        models[name].update({f"gap_{key}": gap[key] for key in ("mean", "low", "high", "p")})

    margin = settings.margin or DEFAULT_MARGIN * float(np.nanmean(errors[best]))
    splits = len(errors[best])
    comparable = baselines and splits > 1
    draws = {
        f"test_{name}": values[~np.isnan(values)] if np.isfinite(values).any() else values
        for name, values in corrected_estimate(results, candidates, design, metric).items()
    }
    own, by_time = runs[runs.model == recommended], bool(results.table.positions("time"))
    return {
        "recommended": recommended,
        "best": best,
        "evidence": _evidence(recommended, best, networks, errors, margin, design),
        "estimate": {name: values.mean() for name, values in draws.items()},
        "estimate_interval": {
            name: _expected_range(values, own[name].to_numpy(), design, by_time)
            for name, values in draws.items()
        },
        "network_needed": (
            all(one["outcome"] == "network wins" for one in baselines.values())
            if comparable
            else None
        ),
        "best_baseline": min(baselines, key=lambda name: baselines[name]["mean"], default=None),
        "baselines": baselines,
        "reliable": networks[recommended]["failed"] <= TOLERATED_FAILURES * len(design.split),
        "task": results.table.task,
        "metric": metric,
        "margin": margin,
        "splits": splits,
        "test_ratio": design.test_ratio,
        "effects": effects(networks, errors, design),
        "edge": grid_edges(networks, best),
        "remedies": failures.REMEDIES,
        "thresholds": {
            "alpha": ALPHA,
            "tolerated_failures": TOLERATED_FAILURES,
            "dead_layer": DEAD_LAYER,
            "matrix_classes": MATRIX_CLASSES,
        },
        "models": models,
    }


def _expected_range(
    draws: np.ndarray, scores: np.ndarray, design: Design, by_time: bool
) -> list[float]:
    """Periods differ by more than drawing rows shows, so their own interval is the least."""
    low, high = np.quantile(draws, [ALPHA / 2, 1 - ALPHA / 2])
    periods = design.interval(design.per_split(scores))
    reach = periods.high - periods.mean if by_time else np.nan
    return [np.fmin(low, draws.mean() - reach), np.fmax(high, draws.mean() + reach)]


def _summaries(
    results: Results, runs: pd.DataFrame, design: Design, metric: str
) -> dict[str, dict[str, Any]]:
    by_model, standings = runs.groupby("model"), failures.standings(runs, design)
    models = {}
    for name, trained in results:
        lines = by_model.get_group(name)
        model = {"model": name, **trained.facts}
        if trained.facts["kind"] == "network":
            model["depth"] = len(model["layers"])
        model |= {"replicates": len(lines), "failed": int((lines.status != "ok").sum())}
        model |= lines.filter(regex="^test_").mean().to_dict()
        for ranked in dict.fromkeys(["loss", metric]):
            interval = design.interval(design.per_split(lines[f"test_{ranked}"].to_numpy()))
            model |= {f"test_{ranked}_low": interval.low, f"test_{ranked}_high": interval.high}
        if trained.facts["kind"] == "network":
            model |= lines.filter(regex="^(epochs|train_|validation_)").mean().to_dict()
            model["confusion"] = _confusion(results, trained)
            model |= failures.diagnosis(trained, standings[name])
        models[name] = model
    return models


def _confusion(results: Results, runs: Runs) -> list[list[int]]:
    """True class, predicted class and count, the commonest first, over all test predictions."""
    if not (size := len(results.table.classes)):
        return []
    pairs, counts = np.unique(results.actual * size + runs.predicted.argmax(1), return_counts=True)
    cells = np.column_stack([*np.divmod(pairs, size), counts])[np.argsort(-counts, kind="stable")]
    return list(
        (cells if size <= MATRIX_CLASSES else cells[cells[:, 0] != cells[:, 1]][:8]).tolist()
    )


def _gaps(errors: Errors, leader: str, design: Design) -> dict[str, dict[str, float]]:
    """Each other model's error minus the leader's, with Holm-adjusted p-values."""
    gaps = {
        n: asdict(design.interval(e - errors[leader])) for n, e in errors.items() if n != leader
    }
    for gap, p in zip(gaps.values(), holm([gap["p"] for gap in gaps.values()]), strict=True):
        gap["p"] = float(p)
    return gaps


def _against(baseline: str, errors: Errors, best: str, design: Design) -> dict[str, Any]:
    """A baseline's error minus the best network's. Any network might have come first, so the
    p-value is adjusted for them all."""
    gap = _gaps(errors, baseline, design)[best]
    outcome = "network wins" if gap["mean"] < 0 else "baseline wins"
    return {
        "mean": -gap["mean"],
        "low": -gap["high"],
        "high": -gap["low"],
        "p": gap["p"],
        "outcome": outcome if gap["p"] < ALPHA else "not distinguishable",
    }


def _evidence(
    recommended: str,
    best: str,
    networks: dict[str, dict[str, Any]],
    errors: Errors,
    margin: float,
    design: Design,
) -> str:
    if len(errors[best]) < 2:
        return "single split"
    if recommended == best:
        return "best"
    # Non-inferiority, adjusted for all the networks that might have been recommended.
    beyond = design.interval(errors[recommended] - errors[best] - margin)
    if beyond.mean < 0 and beyond.p * (len(networks) - 1) < ALPHA:
        return "within margin"
    return "worse" if networks[recommended]["gap_p"] < ALPHA else "not distinguishable"


def _beside(reference: Reference, runs: pd.DataFrame) -> list[dict[str, Any]]:
    own = runs[runs.model == reference.model].select_dtypes("number").dropna(axis=1, how="all")
    lines = []
    for column, value in reference.values.items():
        if column not in own:
            raise LayerlabError(
                f"references: {reference.model!r} has no {column!r}. {suggest(column, own.columns)}"
            )
        ours = own[column].dropna().to_numpy(float)
        # Equal to the digits that were published, rounded or cut, counts as equal.
        decimals = len(np.format_float_positional(value).partition(".")[2])
        equal = np.abs(ours - value) <= 0.99 * 10.0 ** -max(decimals, 3)
        lines.append(
            {
                "model": reference.model,
                "source": reference.source,
                "column": column,
                "reference": value,
                "mean": ours.mean(),
                "sd": ours.std(ddof=1) if len(ours) > 1 else np.nan,
                "min": ours.min(),
                "max": ours.max(),
                "replicates": len(ours),
                "below": int(((ours < value) & ~equal).sum()),
                "equal": int(equal.sum()),
            }
        )
    return lines
