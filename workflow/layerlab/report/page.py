"""Fill the templates with every study's results, as one offline page."""

import io
import math
import operator
import platform
import shlex
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from ruamel.yaml import YAML

from layerlab.config.networks import layers_text, spelled
from layerlab.config.schema import HOLDOUT_SHARE
from layerlab.models import metrics
from layerlab.report import charts
from layerlab.report.facts import StudyFacts
from layerlab.report.numbers import number, p_value, percent

LIBRARIES = ("tensorflow", "keras", "scikit-learn", "catboost", "numpy", "pandas", "snakemake")
WORDS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


def page(title: str, studies: list[StudyFacts], templates: Path) -> str:
    versions = {"Python": platform.python_version(), **{n: version(n) for n in LIBRARIES}}
    template = jinja(templates).get_template("report.html.j2")
    return template.render(title=title, studies=studies, versions=versions)


def jinja(templates: Path) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(templates),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number=number,
        p_value=p_value,
        percent=percent,
        cell_text=_cell_text,
        exact="{:,.10g}".format,
        in_words=lambda count: WORDS[count] if count < len(WORDS) else f"{count:,}",
        shell=shlex.quote,
        layers=layers_text,
        spelled=spelled,
        yaml=_yaml,
        metric_name=metrics.metric_name,
        error_name=metrics.error_name,
        data_uri=lambda svg: "data:image/svg+xml," + quote(svg, safe=" /=:;,()+"),
    )
    environment.tests.update(contains=operator.contains, unknown=math.isnan)
    environment.globals.update(
        higher_is_better=metrics.HIGHER_IS_BETTER,
        charts=charts,
        holdout_share=HOLDOUT_SHARE,
    )
    return environment


def _cell_text(cell: object) -> object:
    if cell is None or cell != cell:
        return "–"
    return f"{cell:.{7 if abs(cell) < 1e6 else 12}g}" if isinstance(cell, float) else cell


def _yaml(value: object) -> str:
    writer, text = YAML(typ="safe", pure=True), io.StringIO()
    writer.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    writer.width = 100
    writer.dump(value, text)
    return text.getvalue()
