# The models that the search's rounds and the verdict lead to, and their files.

from dataclasses import replace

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


def members(output):
    """An input function: this output for each of the winner's members."""

    def files(wildcards):
        names = verdict_of(wildcards.study)["winner"]["members"]
        return [
            file
            for one in map(compared(wildcards.study).get, names)
            for file in planned(
                getattr(rules, f"{one.kind}_member").output.get(output),
                **{one.kind: plan(wildcards).key_of(one)},
            )(wildcards)
        ]

    return files


def say_progress(wildcards, runs, line):
    own, place = assignment(wildcards), "search"
    if own.fewer:
        place = "learning curve"
    elif not plan(wildcards).searches:
        keys = model_keys(wildcards.study)["network"]
        done = sum(Path(runs.replace(wildcards.network, key)).exists() for key in keys)
        place = f"{done}/{len(keys)}"
    console.say(f"{wildcards.study} [{place}] {own.name}: {line}")
