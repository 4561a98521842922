from layerlab.pipeline.cleaning import clean
from layerlab.pipeline.jobs import recommended, say


wildcard_constraints:
    study="[^/]+",
    key="[0-9a-f]{16}",
    stage="[a-z_]+",


def study(wildcards):
    return plan.studies[wildcards.study]


def planned(name):
    """An input function for the file or files that the study's plan keeps under this name."""

    def files(wildcards):
        found = getattr(study(wildcards), name)
        return list(found.values()) if isinstance(found, dict) else found or []

    return files


def stamp(stage):
    return lambda wildcards: study(wildcards).stamps[stage]


def model(wildcards):
    """The study, and the model that a job trains: for an export, the recommended one."""
    own = study(wildcards)
    return own, own.model_at(wildcards.key) if "key" in wildcards.keys() else recommended(own)


def threads_for(wildcards):
    return needs.threads(*model(wildcards))


def export_threads(wildcards):
    own, name = model(wildcards)
    return own.networks[name].training.ensemble


def runs_of(wildcards):
    own, name = model(wildcards)
    return own.models[name]


def memory_for(wildcards, threads, attempt):
    return needs.memory_mb(*model(wildcards), threads, attempt)


def minutes_for(wildcards, threads, attempt):
    return needs.minutes(*model(wildcards), threads, attempt)


def group_for(wildcards):
    return needs.group(*model(wildcards))


def heaviest_first(wildcards):
    return needs.priority(*model(wildcards))


rule stamp:
    output:
        "{folder}/{stage}-{key}.stamp",
    priority: 10**9
    localrule: True
    run:
        jobs.stamp(output)


rule clean:
    localrule: True
    run:
        say(clean(plan))
