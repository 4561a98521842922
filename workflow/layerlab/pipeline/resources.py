"""What a training job asks of the scheduler."""

import math
from dataclasses import dataclass
from functools import cache

from layerlab import cost
from layerlab.architecture import Dimensions, resolve
from layerlab.errors import LayerlabError
from layerlab.pipeline.plan import Plan, StudyPlan
from layerlab.table.source import is_bundled

BASE_MB = 1_500  # Snakemake, TensorFlow and the compiler
BASE_MINUTES = 2
SMALL_SECONDS = 60  # a network that needs less shares a cluster job with others
THREAD_SECONDS = 300  # a longer job is worth another thread on any machine
MOST_THREADS = 8
STACK_COPIES = 3  # of the prepared table: a member's, the stack's, and TensorFlow's
WEIGHT_COPIES = 12  # optimiser state, gradients and the best weights, before and after a step
BASELINE_CELL_SECONDS = {"constant": 0.0, "linear": 2e-6, "boosting": 1e-5}


@dataclass(frozen=True)
class Work:
    seconds: float  # on one core, at most
    pieces: int  # that can run side by side
    shared_mb: float
    piece_mb: float


def dimensions_or_guess(study: StudyPlan) -> Dimensions:
    """Snakemake asks again for threads and memory once the table is read, but not for groups."""
    if dimensions := study.dimensions:
        return dimensions
    if study.source and study.source.exists():
        return Dimensions(study.source.stat().st_size // 100 + 10, 20, 20, 2)
    return Dimensions(500 if is_bundled(study.study.data.source) else 20_000, 20, 20, 2)


@cache
def _work(study: StudyPlan, model: str, table: Dimensions) -> Work:
    replicates, outputs = study.study.split.replicates, table.classes or 1
    cells = table.rows * (table.inputs + outputs)
    shared_mb = (16 * cells + 24 * table.rows * outputs * study.study.split.repeats) / 1e6
    if model not in study.networks:
        seconds = replicates * cells * BASELINE_CELL_SECONDS[model] * math.sqrt(outputs)
        return Work(seconds, replicates, shared_mb, 32 * cells / 1e6)
    try:
        architecture, training = resolve(study.networks[model], table)
    except LayerlabError:  # the job itself says what is wrong
        return Work(0, 1, shared_mb, 0)
    members = replicates * training.ensemble
    stack = cost.stack_size(architecture, training, table.rows, members)
    batch = int(training.batch_size) * sum(map(sum, architecture.kernels))
    values = STACK_COPIES * cells + WEIGHT_COPIES * architecture.parameters + 4 * batch
    seconds = cost.seconds(architecture, training, table.rows, members)
    return Work(seconds, math.ceil(members / stack), shared_mb, 4 * stack * values / 1e6)


def work_of(study: StudyPlan, model: str) -> Work:
    return _work(study, model, dimensions_or_guess(study))


class Needs:
    def __init__(self, plan: Plan, cores: int) -> None:
        """`cores` is how many all jobs share: 1 on a cluster, where they do not."""
        self.plan, self.cores = plan, cores
        self.pending = [
            (study, model)
            for study in plan.studies.values()
            for model, path in study.models.items()
            if not path.exists()
        ]
        self._totals: dict[tuple[bool, ...], float] = {}

    def threads(self, study: StudyPlan, model: str) -> int:
        """More than one only for a job that would otherwise keep the rest waiting."""
        work = work_of(study, model)
        known = tuple(other.table.exists() for other in self.plan.studies.values())
        if known not in self._totals:
            self._totals[known] = sum(work_of(*job).seconds for job in self.pending)
        share = work.seconds / max(self._totals[known], work.seconds, 1)
        wanted = max(self.cores * share, min(work.seconds / THREAD_SECONDS, MOST_THREADS))
        return max(1, min(math.ceil(wanted), work.pieces)) if work.seconds > 3 else 1

    def memory_mb(self, study: StudyPlan, model: str, threads: int, attempt: int) -> int:
        work = work_of(study, model)
        return math.ceil((BASE_MB + work.shared_mb + threads * work.piece_mb) * 2 ** (attempt - 1))

    def minutes(self, study: StudyPlan, model: str, threads: int, attempt: int) -> int:
        seconds = 2 * work_of(study, model).seconds / threads
        return int(math.ceil(BASE_MINUTES + seconds / 60) * 2 ** (attempt - 1))

    def priority(self, study: StudyPlan, model: str) -> int:
        return min(10**8, math.ceil(10 * work_of(study, model).seconds))

    def group(self, study: StudyPlan, model: str) -> str | None:
        return "small" if work_of(study, model).seconds < SMALL_SECONDS else None
