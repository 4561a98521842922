"""The table of models, for a paper."""

import math
import re

from layerlab.config.networks import layers_text
from layerlab.data.task import Task
from layerlab.evaluation.findings import NetworkSummary, Verdict
from layerlab.models.metrics import HIGHER_IS_BETTER, metric_name
from layerlab.report.numbers import number, p_value

TEXT_COLUMNS = 2
LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # a row's first could join the line break before
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "−": "$-$",
    "–": "--",
    "²": "$^2$",
}


def model_rows(verdict: Verdict, task: Task) -> list[list[str]]:
    """The headings, and then the best model first."""
    key, sign = f"test_{verdict.metric}", -1 if verdict.metric in HIGHER_IS_BETTER else 1
    name = metric_name(verdict.metric, task)
    rows = [["Model", "Layers", "Parameters", f"Test {name}", "95% interval", "Shortfall", "p"]]
    for model in sorted(
        verdict.models.values(), key=lambda one: (math.isnan(one.means[key]), sign * one.means[key])
    ):
        network = model if isinstance(model, NetworkSummary) else None
        low, high = (model.means[f"{key}_{end}"] for end in ("low", "high"))
        rows.append(
            [
                " ".join(model.model.split())
                + " (recommended)" * (model.model == verdict.recommended),
                layers_text(network.layers) if network else "–",
                number(network.parameters if network else None),
                number(model.means[key]),
                "–" if math.isnan(low) else f"{number(low)} to {number(high)}",
                number(0 if model.model == verdict.best else model.gap_mean),
                p_value(model.gap_p),
            ]
        )
    return rows


def markdown(rows: list[list[str]]) -> str:
    escaped = [[re.sub(r"([\\`*_\[\]<>|&~$@:])", r"\\\1", cell) for cell in row] for row in rows]
    escaped.insert(1, ["---"] * TEXT_COLUMNS + ["---:"] * (len(rows[0]) - TEXT_COLUMNS))
    return "".join(f"| {' | '.join(row)} |\n" for row in escaped)


def latex(rows: list[list[str]]) -> str:
    signs = str.maketrans(LATEX)
    head, *body = (" & ".join(cell.translate(signs) for cell in row) + r" \\" for row in rows)
    columns = "l" * TEXT_COLUMNS + "r" * (len(rows[0]) - TEXT_COLUMNS)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", head, r"\hline", *body, r"\hline"]
    return "\n".join([*lines, "\\end{tabular}\n"])
