"""Make a whole model folder from trained members, as one tar file."""

import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from layerlab.data.task import class_costs
from layerlab.evaluation.blending import Blend
from layerlab.evaluation.decisions import decisions
from layerlab.evaluation.findings import Promise, Verdict
from layerlab.evaluation.study_runs import StudyRuns
from layerlab.export import effects
from layerlab.export.facts import Product
from layerlab.export.intervals import fit_interval
from layerlab.files import checksum, replacing
from layerlab.predict.description import (
    DESCRIPTION_FILE,
    GRAPH_FILE,
    NETWORK_FILE,
    Description,
    Member,
    Mixture,
)
from layerlab.predict.model import Model
from layerlab.predict.usage import Usage

REFIT_GAIN = 0.97  # on the development tables, a final model's error over its promise


@dataclass(frozen=True)
class Trained:
    """A model's files, once it is trained on all rows."""

    graph: Path
    description: Path
    keras: Path | None = None

    def write(self, name: str, folder: Path) -> str:
        """Returns its seal."""
        folder.mkdir(exist_ok=True)
        files = {GRAPH_FILE: self.graph} | ({NETWORK_FILE: self.keras} if self.keras else {})
        sums = {
            to: checksum(Path(shutil.copyfile(file, folder / to))) for to, file in files.items()
        }
        own = Description.load(self.description.parent, self.description.name)
        named = replace(own, network={"name": name, **own.network}, files=sums)
        return named.save(folder / DESCRIPTION_FILE)

    @property
    def works(self) -> bool:
        own = Description.load(self.description.parent, self.description.name)
        return bool(own.network["status"] == "ok")


def make_product(
    study: StudyRuns,
    members: dict[str, Trained],
    verdict: Verdict,
    role: str,
    costs: dict[str, float],
    archive: Path,
) -> Product:
    """`role` is `winner`, `model` or `export`. A winner goes without its members that failed."""
    failed = [name for name, member in members.items() if not member.works]
    sound = [name for name in members if name not in failed]
    blend, promise = Blend(dict.fromkeys(members, 1.0)), verdict if role == "model" else None
    with tempfile.TemporaryDirectory() as scratch:
        folder, facts = Path(scratch, "folder"), Product(failed=failed)
        if role == "winner":
            assert verdict.winner
            weights = {name: verdict.winner.members[name] for name in sound or members}
            shares = {name: round(w / sum(weights.values()), 12) for name, w in weights.items()}
            blend = Blend(shares, verdict.winner.sharpness)
            top: Mixture | Description = _write_mixture(blend, members, folder)
            promise = None if failed else verdict.winner  # type: ignore[assignment]
        else:
            [(name, member)] = members.items()
            member.write(name, folder)
            top = Description.load(folder)
        if sound:
            usage, facts = _usage(Model(folder, threads=1), study, blend, promise, costs, facts)
            replace(top, usage=usage).save(folder / DESCRIPTION_FILE)
        with replacing(archive) as whole:
            shutil.move(shutil.make_archive(str(folder), "tar", folder), whole)
    return facts


def _write_mixture(blend: Blend, members: dict[str, Trained], folder: Path) -> Mixture:
    folder.mkdir()
    listed = []
    for name, weight in blend.weights.items():
        seal = members[name].write(name, folder / "member")
        (folder / "member").rename(folder / seal)
        listed.append(Member(name, weight, seal))
    (mixture := Mixture(listed, blend.sharpness)).save(folder / DESCRIPTION_FILE)
    return mixture


def _usage(
    model: Model,
    study: StudyRuns,
    blend: Blend,
    promise: Promise | None,
    costs: dict[str, float],
    facts: Product,
) -> tuple[Usage, Product]:
    table, unseen = study.table, blend.of({name: study.predicted(name) for name in blend.weights})
    rises = effects.reliance(model, table)
    usage = Usage(typical=effects.typical_values(table, [*rises]))
    found: dict[str, object] = {"inputs": {table.columns[i].name: x for i, x in rises.items()}}
    if table.classes:
        found["decisions"] = made = decisions(
            study.actual, unseen, class_costs(costs, table.classes)
        )
        usage = replace(usage, costs=made.costs, positive=made.positive)
    else:
        gain = 1 if study.design.by_time else REFIT_GAIN
        promised = gain * promise.estimate["test_mae"] if promise else None
        interval = fit_interval(table, study.tested, unseen, [*rises], promised)
        lines = slice(None, None, len(unseen) // effects.SAMPLE + 1)
        low, high = interval.ends(table.values[study.tested[lines]], unseen[lines]).values()
        found["interval_widths"] = np.quantile(high - low, [0.1, 0.5, 0.9]).tolist()
        usage = replace(usage, interval=interval)
    leading = [column for column, rise in rises.items() if rise > 0]
    found["effects"] = effects.column_effects(model, table, leading, usage.positive)
    return usage, facts.model_copy(update=found)
