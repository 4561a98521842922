# A round trains what the one before it asked for, and asks for more or stops.

from layerlab.evaluation import jobs as evaluation
from layerlab.evaluation.rounds import Round


@cache
def round_of(name, number):
    table = table_digest(name)
    if number == 0:
        return Round.first(dimensions(name, table))
    [search] = plans[name].keys["search"]
    file = outputs_of("search", study=name, table=table, search=search, round=number).following
    return Round.model_validate(stored(file))


def last_round(name):
    rounds = (round_of(name, number) for number in itertools.count())
    return next(one for one in rounds if one.stopped) if plans[name].searches else None


def round_before(wildcards):
    return round_of(wildcards.study, int(wildcards.round) - 1)


def asked_for(wildcards):
    return plan(wildcards).compared(round_before(wildcards))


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
    run:
        line = general.run(evaluation.search, log, **input, **params, **output)
        console.say(f"{wildcards.study}: {line}")
