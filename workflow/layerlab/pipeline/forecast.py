"""What a study has yet to train, and how long that is likely to take on one core."""

from dataclasses import replace

from layerlab.config.networks import Network
from layerlab.data.dimensions import Dimensions
from layerlab.evaluation.rounds import Round
from layerlab.models import costs
from layerlab.models.shapes import STRONG_DEPTHS, STRONG_WIDTHS, Shape
from layerlab.pipeline.plan import Assignment, StudyPlan

START_SECONDS = 0.8  # a network's share of compiling
REPORT_SECONDS, PAGE_SECONDS = 10, 4  # the verdict and figures of a study, and the page


def work_of(one: Assignment, plan: StudyPlan, table: Dimensions) -> costs.Work:
    model = one.model if isinstance(one.model, Network) else one.name
    return costs.work(model, table, plan.study.split, one.batch)


def expected(
    plan: StudyPlan, table: Dimensions, search: Round | None
) -> list[tuple[Assignment, float]]:
    """Each job with its seconds. A search is taken to drop and to add no further network."""
    if search and not search.stopped:
        search = search.model_copy(update=_ending(plan, table, search))
    jobs = plan.compared(search)
    jobs += [replace(one, batch="first") for one in jobs if one.batch == "rest"]
    return [(one, _seconds(one, plan, table)) for one in jobs]


def finishing(plan: StudyPlan, table: Dimensions, search: Round | None) -> float:
    """The learning curve and the final models take about as long as the two slowest models."""
    slowest = sorted(
        _seconds(replace(j, batch="first"), plan, table) for j in plan.compared(search)
    )
    return REPORT_SECONDS + 1.5 * sum(slowest[-2:])


def _ending(plan: StudyPlan, table: Dimensions, search: Round) -> dict[str, object]:
    once = plan.study.searches_once or plan.study.split.sized(table.rows).repeats == 1
    repeated = [] if once else search.repeated or [one.name for one in plan.compared(search)]
    strong = (0, Shape(STRONG_DEPTHS[0], STRONG_WIDTHS[0])) if plan.contends else None
    return {"repeated": repeated, "contender": strong}


def _seconds(one: Assignment, plan: StudyPlan, table: Dimensions) -> float:
    return work_of(one, plan, table).likely_seconds + START_SECONDS * (one.kind == "network")
