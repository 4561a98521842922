# The models that the search's rounds and the verdict lead to, and their files.

from dataclasses import replace

from layerlab.evaluation.rounds import Round
from layerlab.files import safe_name
from layerlab.pipeline.plan import Assignment
from layerlab.pipeline.products import Product

DRAWN_NETWORKS = 12
exports = {safe_name(one): one for own in plans.values() for one in own.exports}  # by folder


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


def first_repeat(wildcards):
    own = assignment(wildcards)
    return runs_files(wildcards, [replace(own, batch="first")] if own.batch == "rest" else [])


@cache
def verdict_of(name):
    [wildcards] = filled_in(["table", "verdict"], {"study": name})
    return stored(outputs_of("verdict", **wildcards).verdict)


def choices(name):
    """The recommended network, and the best baseline if there is one."""
    verdict = verdict_of(name)
    return [compared(name)[verdict[k]] for k in ("recommended", "best_baseline") if verdict[k]]


def chosen_digest(name):
    return plans[name].key_of(choices(name)[0])


def learners(wildcards):
    """The models of the learning curve. A replay trains only what its article did."""
    chosen = [] if study(wildcards).replay else choices(wildcards.study)
    return {
        "runs": runs_files(wildcards, chosen),
        "fewer": runs_files(wildcards, [one.on_fewer_rows() for one in chosen]),
    }


def members(wildcards):
    """What one product is made of."""
    name, product = wildcards.study, plan(wildcards).products[wildcards.product]
    if product.role == "export":
        untried = Assignment(plan(wildcards).exports[product.name], "first")
        return [compared(name).get(product.name, untried)]
    verdict = verdict_of(name)
    names = verdict["winner"]["members"] if product.role == "winner" else [verdict["recommended"]]
    return [compared(name)[member] for member in names]


def member_files(wildcards):
    files = {"graphs": [], "descriptions": [], "keras": []}
    alone = plan(wildcards).products[wildcards.product].role != "winner"
    for one in members(wildcards):
        maker, key = getattr(rules, f"{one.kind}_member"), one.kind
        if alone and one.kind == "network":
            maker, key = rules.export, "chosen"
        for found, output in zip(files.values(), ("graph", "description", "keras")):
            if pattern := maker.output.get(output):
                found += planned(pattern, **{key: plan(wildcards).key_of(one)})(wildcards)
    return {**files, "runs": runs_files(wildcards, members(wildcards))}


def of_products(pattern, *roles):
    """An input function: this pattern's files for these roles, or else for the export."""

    def files(wildcards):
        products = [*map(Product, roles)] or [Product("export", exports[wildcards.exported])]
        keys = map(plan(wildcards).key_for, products)
        return [file for key in keys for file in planned(pattern, product=key)(wildcards)]

    return files


def drawn(name):
    """The networks that get figure files: all of a short list, or else the recommended one."""
    short = not plans[name].searches and len(plans[name].networks) <= DRAWN_NETWORKS
    return (
        [one for one in compared(name).values() if one.kind == "network"]
        if short
        else choices(name)[:1]
    )


def panels(wildcards):
    keys = map(plan(wildcards).key_of, drawn(wildcards.study))
    pattern = rules.plot_network.output.figures
    return [file for key in keys for file in planned(pattern, network=key)(wildcards)]


def final_verdict(name):
    """The pattern of verdict.json, which waits for the scores on `data.test`."""
    tested = settings.studies[name].data.test
    return rules.score_test.output.tested if tested else rules.conclude.output.answer


def exported_folders(output):
    return [
        rules.exported.output.get(output).apply_wildcards(
            {"study": name, "exported": safe_name(one)}
        )
        for name, own in plans.items()
        for one in own.exports
    ]
