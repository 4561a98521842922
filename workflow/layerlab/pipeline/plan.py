"""The digests that name a study's working files.

Each covers a stage's settings, its code, and the stages before it. The table's own digest is
known only once it has been read, and stands beside these in a file's name.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, get_args

from layerlab.config.networks import Network, expand, resolved
from layerlab.config.schema import Baseline, Config, Study, name_of
from layerlab.data import jobs as data
from layerlab.data.splits import Batch
from layerlab.data.task import class_costs
from layerlab.errors import LayerlabError
from layerlab.evaluation import jobs as evaluation
from layerlab.evaluation.rounds import Round
from layerlab.export import jobs as export
from layerlab.files import checksum, digest
from layerlab.installation import WORKFLOW
from layerlab.models import jobs as models
from layerlab.models import metrics
from layerlab.models.estimators import Checked
from layerlab.pipeline.code import code_digest
from layerlab.pipeline.products import Product, exported
from layerlab.report import jobs as report

CHANGED = "The config or layerlab has changed. Start the run again."
TEMPLATES = sorted(path for path in (WORKFLOW / "report").rglob("[!.]*") if path.is_file())
PLOTS = [job for name, job in vars(report).items() if name.startswith("plot_")]


def key(job: Callable[..., object], *depends_on: object) -> str:
    return digest(code_digest(job), *depends_on)


@dataclass(frozen=True)
class Assignment:
    """What one job trains."""

    model: Network | Baseline
    batch: Batch
    fewer: bool = False  # rows, for the learning curve

    def on_fewer_rows(self) -> Self:
        """A network's replicates by the end of this job. No finding rests on a baseline's curve,
        so that gets one repeat."""
        once = self.batch == "first" or self.kind == "baseline"
        return replace(self, batch="first" if once else "all", fewer=True)

    @property
    def kind(self) -> str:
        return "network" if isinstance(self.model, Network) else "baseline"

    @property
    def name(self) -> str:
        return self.model if isinstance(self.model, str) else self.model.name


class StudyPlan:
    def __init__(
        self, name: str, study: Study, config: Config, estimators: dict[str, Checked] | None = None
    ) -> None:
        """`estimators` are the study's own baselines, by name."""
        self.estimators = estimators or {}
        self.study, self.searches = study, study.networks is None
        self.networks = {n.name: n for n in expand(name, study)}  # of a search: its ways to train
        embeds = any(n.training.embedding for n in self.networks.values())
        self.contends = not (study.replay or embeds)  # whether a search adds a strong network
        split = key(data.split, study.split.given, study.seed, study.replay)
        # Networks with class weights would beat any baseline that may not use them.
        weighted = any(n.training.class_weight != "none" for n in self.networks.values())
        if weighted and study.verdict.costs:
            raise LayerlabError(
                f"studies.{name}.verdict.costs: costs need true probabilities, which "
                "`class_weight: balanced` distorts. Remove the class weights."
            )
        self.balance_for = study.verdict.metric if weighted else None
        trained = [*self.networks.values()]
        trained += [way.strengthened() for way in trained] if self.searches else []
        networks = {n.name: key(models.train, split, n.identity) for n in trained}
        baselines = {
            name_of(b): key(models.baseline, split, self._identity(b), self.balance_for)
            for b in study.baselines
        }
        self._stems: dict[str, str] = {**networks, **baselines}
        self._assignments = {
            self.key_of(one := Assignment(model, batch, fewer)).partition("_")[0]: one
            for model in reversed([*trained, *study.baselines])
            for batch, fewer in itertools.product(get_args(Batch), [False, True])
        }

        compared: object = [*self._stems.items()]
        ranking = study.verdict.model_dump(exclude={"costs"})
        if self.searches:
            compared = key(evaluation.search, compared, study.effort, ranking, self.contends)
        scores = key(evaluation.evaluate, compared)
        verdict = key(evaluation.judge, scores, ranking, study.model_dump(include={"references"}))
        answer = key(evaluation.conclude, verdict)
        refit = key(export.refit, key(export.baseline_member), study.data.for_new_files)

        self.exports = {
            one: exported(f"studies.{name}.export", one, study, self.networks.values())
            for one in study.export
        }
        products = [
            Product("model"),
            Product("winner"),
            *(Product("export", n) for n in self.exports),
        ]
        finishing = key(export.finish, key(export.install), answer, refit, study.verdict.costs)
        self.products = {digest(finishing, one.role, one.name): one for one in products}
        asked = [study.gradients] if study.gradients else []
        self.keys: dict[str, list[str]] = {  # by wildcard: a list, as some have several or none
            "url": [digest(study.data.source, study.data.sha256)],
            "reading": [key(data.read, study.data.model_dump(exclude={"test"}), study.split.given)],
            "split": [split],
            "describe": [key(data.describe, split)],
            "gradients": [
                key(models.compare_gradients, networks[g.network], g.iterations) for g in asked
            ],
            "search": [digest(compared)],
            "scores": [scores],
            "verdict": [verdict],
            "collected": [key(evaluation.collect, compared, study.verdict.costs)],
            "answer": [answer],
            "product": [*self.products],
            "tested": [key(export.score_test, finishing)],
            "tabulated": [key(report.tabulate, answer)],
            "hard": [
                key(evaluation.rank_rows, compared if self.searches else [*networks.values()])
            ],
            "refit": [refit],
            "look": [digest(*map(code_digest, PLOTS))],
        }
        gathered = key(report.gather, key(report.unpack_figures), self.keys, resolved(name, study))
        page = key(report.report, gathered, config.title, [*map(checksum, TEMPLATES)])
        tracking = config.tracking and config.tracking.model_dump()
        self.keys |= {"gathered": [gathered], "page": [page], "tracked": [digest(tracking, scores)]}

    def _identity(self, baseline: Baseline) -> object:
        if isinstance(baseline, str):
            return baseline
        return [baseline.estimator, baseline.options, self.estimators[baseline.name].code]

    @property
    def digests(self) -> set[str]:
        return {*self._assignments, *itertools.chain(*self.keys.values())}

    def compared(self, search: Round | None = None) -> list[Assignment]:
        """The study's networks and then its baselines: those listed, or as far as a search is."""
        if not search:
            return [Assignment(m, "all") for m in [*self.networks.values(), *self.study.baselines]]
        networks = [way.shaped(*s) for s in sorted(search.shapes) for way in self.networks.values()]
        first = [Assignment(model, "first") for model in [*networks, *self.study.baselines]]
        asked = [
            replace(one, batch="rest") if one.name in search.repeated else one for one in first
        ]
        if search.contender:
            way, shape = search.contender
            strong = [*self.networks.values()][way].strengthened().shaped(*shape)
            asked.insert(len(networks), Assignment(strong, "all" if search.repeated else "first"))
        return asked

    def key_for(self, product: Product) -> str:
        return next(key for key, one in self.products.items() if one == product)

    def check(self, facts: data.TableFacts) -> None:
        """Raises if the verdict's settings cannot suit the table."""
        metric, task = self.study.verdict.metric, facts.dimensions.task
        metrics.check(metric, task, not (metric == "rmsle" and facts.negative))
        class_costs(self.study.verdict.costs, facts.classes)

    def key_of(self, assignment: Assignment) -> str:
        """A searched network's ends in its shape, so that a cluster's job needs no round's file."""
        model, part = assignment.model, (assignment.batch, assignment.fewer)
        if not (isinstance(model, Network) and self.searches):
            return digest(self._stems[assignment.name], *part)
        stem = self._stems[model.shaped(1, 1).name]
        return f"{digest(stem, *part)}_{model.depth}x{max(model.layers or ())}"

    def assignment(self, key: str) -> Assignment:
        stem, _, shape = key.partition("_")
        if stem not in self._assignments:
            raise LayerlabError(CHANGED)
        found = self._assignments[stem]
        if not (isinstance(found.model, Network) and shape):
            return found
        return replace(found, model=found.model.shaped(*map(int, shape.split("x"))))
