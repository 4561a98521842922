# A round trains what the one before it asked for, and asks for more or stops.

from layerlab.evaluation import jobs as evaluation


checkpoint search:
    input:
        table=rules.table.output.table,
        dimensions=rules.table.output.dimensions,
        splits=planned(rules.split.output.splits),
        runs=lambda wildcards: runs_files(wildcards, asked_for(wildcards)),
    output:
        following="results/{study}/work/search-{table}-{search}_{round}.json",
    log:
        "results/{study}/logs/search-{table}-{search}_{round}.log",
    priority: 10**9
    localrule: True
    params:
        names=lambda wildcards: [one.name for one in asked_for(wildcards)],
        last=round_before,
        ways=lambda wildcards: list(plan(wildcards).networks.values()),
        study=study,
        contends=lambda wildcards: plan(wildcards).contends,
    run:
        line = general.run(evaluation.search, log, **input, **params, **output)
        console.say(f"{wildcards.study}: {line}")
