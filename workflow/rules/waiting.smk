# Say what a run will cost, and how much of it is left. Both go by the files that are there.

import atexit
from types import SimpleNamespace

from layerlab.pipeline import forecast
from layerlab.progress import duration

read_facts = {}  # by study, the file that its `read` writes
announced, tickers = set(), []
began = time.time()


def say_last(line):
    """Below a dry run's list of jobs."""
    atexit.register(console.say, line)


def latest_round(name, size, table):
    found, [search] = Round.first(size), plans[name].keys["search"]
    own = {"study": name, "table": table, "search": search}
    pattern = rules.search.output.following
    while (file := Path(pattern.apply_wildcards({**own, "round": found.number + 1}))).exists():
        found = Round.load(file)
    return found


def yet_to_do(name, size, table):
    """Likely seconds by output. The first call for a study that has to train says their sum."""
    own, wildcards = plans[name], SimpleNamespace(study=name, table=table)
    search = latest_round(name, size, table) if own.searches else None
    jobs = forecast.expected(own, size, search)
    files = runs_files(wildcards, [one for one, _ in jobs])
    left = {str(file): job[1] for file, job in zip(files, jobs) if not Path(file).exists()}
    models = len({one.name for file, (one, _) in zip(files, jobs) if str(file) in left})
    last = Path(rules.winner.output.receipt.apply_wildcards({"study": name}))
    if left or (name in announced and not (last.exists() and last.stat().st_mtime > began)):
        left[str(last)] = forecast.finishing(own, size, search)
    if left and name not in announced:
        announced.add(name)
        cores, more = local_cores(), ", and longer if the search goes on" * own.searches
        (say_last if workflow.dryrun else console.say)(
            f"{name}: {models} model{'s' * (models != 1)} to train on {size.rows:,} rows, in "
            f"roughly {duration(sum(left.values()) / cores)} on {cores} core{'s' * (cores != 1)}"
            + more
        )
    return left


def all_yet_to_do():
    left = {}
    for name, file in [*read_facts.items()]:
        if file.exists():
            facts = stored_facts(file)
            left |= yet_to_do(name, facts.dimensions, facts.digest)
    return left | {"report": forecast.PAGE_SECONDS} if announced else left


@cache
def stored_facts(file):
    return data.TableFacts.load(file)


def watch(name, facts):
    """A dry run reads a new table only to learn its size."""
    if in_storage or not workflow.is_main_process or "clean" in workflow.dag_settings.targets:
        return
    read_facts[name], own = Path(facts), settings.studies[name]
    if workflow.dryrun and read_facts[name].exists():
        all_yet_to_do()
    elif workflow.dryrun:
        with refusing():
            known, _ = general.run(data.preview, [], data=own.data, settings=own.split, rows=None)
        if known:
            yet_to_do(name, known.dimensions, known.digest)
        else:
            say_last(f"{name}: the cost of training is known once the table has been read")


def start_ticking():
    from layerlab.pipeline.waiting import Ticker

    all_yet_to_do()
    tickers.append(Ticker(all_yet_to_do, local_cores()))
    tickers[0].start()


def stop_ticking():
    for ticker in tickers:
        ticker.stop()


def say_progress(wildcards, runs, line):
    own, place = assignment(wildcards), "search"
    if own.fewer:
        place = "learning curve"
    elif not plan(wildcards).searches:
        keys = model_keys(wildcards.study)["network"]
        done = sum(Path(runs.replace(wildcards.network, key)).exists() for key in keys)
        place = f"{done}/{len(keys)}"
    console.say(f"{wildcards.study} [{place}] {own.name}: {line}")
