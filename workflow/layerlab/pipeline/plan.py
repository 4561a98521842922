"""The digests that name a study's working files.

Each covers a stage's settings, its code, and the stages before it. The table's own digest is
known only once it has been read, and stands beside these in a file's name.
"""

from collections.abc import Callable

from layerlab.config.networks import expand, resolved
from layerlab.config.schema import Config, Study
from layerlab.data import jobs as data
from layerlab.evaluation import jobs as evaluation
from layerlab.export import jobs as export
from layerlab.files import checksum, digest
from layerlab.installation import WORKFLOW
from layerlab.models import jobs as models
from layerlab.pipeline.code import code_digest
from layerlab.report import jobs as report

TEMPLATES = sorted(path for path in (WORKFLOW / "report").rglob("[!.]*") if path.is_file())
PLOTS = [job for name, job in vars(report).items() if name.startswith("plot_")]


def key(job: Callable[..., object], *depends_on: object) -> str:
    return digest(code_digest(job), *depends_on)


class StudyPlan:
    def __init__(self, name: str, study: Study, config: Config) -> None:
        self.study, self.networks = study, {n.name: n for n in expand(name, study)}
        split = key(data.split, study.split.given, study.seed, study.replay)
        # Networks with class weights would beat any baseline that may not use them.
        weighted = any(n.training.class_weight != "none" for n in self.networks.values())
        self.balance_for = study.verdict.metric if weighted else None
        networks = {n.name: key(models.train, split, n.identity) for n in self.networks.values()}
        baselines = {b: key(models.baseline, split, b, self.balance_for) for b in study.baselines}
        self.model_keys: dict[str, str] = {**networks, **baselines}  # type: ignore[dict-item]
        self.names = {digest: name for name, digest in reversed(self.model_keys.items())}

        scores = key(evaluation.evaluate, key(evaluation.collect), [*self.model_keys.items()])
        asked = [study.gradients] if study.gradients else []
        self.keys: dict[str, list[str]] = {  # by wildcard: a list, as some have several or none
            "url": [digest(study.data.source, study.data.sha256)],
            "reading": [key(data.read, study.data.model_dump(), study.split.given)],
            "split": [split],
            "describe": [key(data.describe, split)],
            "network": list(networks.values()),
            "baseline": list(baselines.values()),
            "gradients": [
                key(models.compare_gradients, networks[g.network], g.iterations) for g in asked
            ],
            "scores": [scores],
            "verdict": [
                key(evaluation.judge, scores, study.model_dump(include={"verdict", "references"}))
            ],
            "hard": [key(evaluation.rank_rows, list(networks.values()))],
            "refit": [key(export.refit, key(export.install_model), study.data.for_new_files)],
            "look": [digest(*map(code_digest, PLOTS))],
        }
        gathered = key(report.gather, key(report.unpack_figures), self.keys, resolved(name, study))
        page = key(report.report, gathered, config.title, [*map(checksum, TEMPLATES)])
        tracking = config.tracking and config.tracking.model_dump()
        self.keys |= {"gathered": [gathered], "page": [page], "tracked": [digest(tracking, scores)]}
