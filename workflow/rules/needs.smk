# Threads, memory, time and groups for the jobs that train, and what they need of a table.

import os

from layerlab.data.dimensions import Dimensions
from layerlab.models.architecture import resolve
from layerlab.pipeline import forecast
from layerlab.pipeline import resources as needs


@cache
def dimensions(name, table):
    if workflow.is_main_process:  # which knows them before the table has its name
        return Dimensions(**stored(reading(name).facts)["dimensions"])
    file = rules.table.output.dimensions.apply_wildcards({"study": name, "table": table})
    return Dimensions(**stored(file))


def work(wildcards):
    size = dimensions(wildcards.study, wildcards.table)
    return forecast.work_of(assignment(wildcards), plan(wildcards), size)


@cache
def pending_seconds(jobs_so_far):
    training = rules.train.rule, rules.baseline.rule, rules.baseline_member.rule
    jobs = workflow.dag.needrun_jobs()
    return sum(work(job.wildcards).seconds for job in jobs if job.rule in training)


def local_cores():
    return workflow.local_exec and workflow.resource_settings.cores or 1


def threads_needed(wildcards):
    return needs.threads(work(wildcards), local_cores(), pending_seconds(len(workflow.dag)))


def memory_needed(wildcards, threads, attempt):
    base = needs.JOB_MB if workflow.local_exec else needs.CLUSTER_JOB_MB
    return needs.memory_mb(work(wildcards), threads, attempt, base)


def minutes_needed(wildcards, threads, attempt):
    return needs.minutes(work(wildcards), threads, attempt)


def heaviest_first(wildcards):
    return min(10**8, 1 + int(10 * work(wildcards).seconds))


def small_jobs(name):
    """A group adds up its jobs' GPUs, and cannot mix their sites' settings, so those go alone."""

    def group(wildcards):
        own = getattr(rules, name).rule
        asked = {*workflow.resource_settings.overwrite_resources.get(own.name, ())}
        special = asked - {"mem_mb", "runtime"} or needs.GPU_GRANTS & {*own.resources.keys()}
        return None if special or work(wildcards).seconds >= needs.SMALL_SECONDS else "small"

    return group


def has_gpu(resources):
    return any(map(resources.get, needs.GPU_GRANTS)) or "SLURM_JOB_GPUS" in os.environ


@cache
def before_any_job(name, facts):
    if workflow.is_main_process and not workflow.scheduler:
        bound_memory()
        refuse_misfits(name, facts)
    watch(name, facts)


def refuse_misfits(name, facts):
    """Networks and metrics that cannot suit the table, if it is at hand."""
    own, networks = settings.studies[name], plans[name].networks.values()
    if fetched(facts).exists():
        known, whole = data.TableFacts.load(Path(facts)), True
    elif (
        own.verdict.metric != "loss"
        or own.verdict.costs
        or plans[name].estimators
        or any(isinstance(n.budget, int) for n in networks)
    ):
        if workflow.local_exec and not workflow.dryrun:
            tensorflow.ensure_running()
        with refusing():
            known, whole = general.run(
                data.preview, [], data=own.data, settings=own.split, rows=data.PREVIEW_ROWS
            )
    else:
        return
    size = known and known.dimensions
    with refusing():
        if size and whole:  # the first rows of a sorted table can pass for classes
            plans[name].check(known)
            for baseline, checked in plans[name].estimators.items():
                checked.require(size.task.name, f"studies.{name}.baselines: {baseline!r}")
        for one in networks if size else []:
            resolve(one, size)


@cache
def bound_memory():
    """Make local jobs wait for memory, unless the user or another Snakefile has the say."""
    own = workflow.local_exec and not is_module
    if own and not {"mem", "mem_mb", "mem_mib"} & {*workflow.global_resources.keys()}:
        workflow.register_resource("mem_mb", needs.machine_mb())
