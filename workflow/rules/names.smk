# Fill in the digests of file names, from the plans and the checkpoints.
#
# Only rules with fixed outputs wait for a checkpoint. The rest get its digest as a wildcard, as
# Snakemake does not look again at a job that a finished checkpoint's successor brings in.

import itertools
import re
from functools import cache

from snakemake.io import IOFile

from layerlab.data import jobs as data
from layerlab.data.source import file_at, local_path
from layerlab.files import checksum, digest, read_json
from layerlab.pipeline.plan import CHANGED

DIGESTS = ["source", "table", "test", *next(iter(plans.values())).keys]
# Files with these wildcards depend on which models are compared.
OF_MODELS = {"network", "baseline", "scores", "collected", "verdict", "tabulated", "hard"}
workflow_paths = workflow.modifier.path_modifier


wildcard_constraints:
    **dict.fromkeys(DIGESTS, "[0-9a-f]{16}"),
    **dict.fromkeys(["network", "chosen", "baseline"], r"[0-9a-f]{16}(?:_\d+x\d+)?"),
    round=r"\d+",
    study="|".join(map(re.escape, plans)),


def study(wildcards):
    return settings.studies[wildcards.study]


def plan(wildcards):
    return plans[wildcards.study]


def assignment(wildcards):
    [key] = filter(None, map(wildcards.get, ["network", "chosen", "baseline"]))
    return plan(wildcards).assignment(key)


def network(wildcards):
    return assignment(wildcards).model


@cache
def compared(name):
    """By name, what the study's comparison rests on. It waits for a search to end."""
    return {one.name: one for one in plans[name].compared(last_round(name))}


def model_names(wildcards):
    return list(compared(wildcards.study))


def networks(wildcards):
    return [one.model for one in compared(wildcards.study).values() if one.kind == "network"]


def runs_files(wildcards, assignments):
    own = {"study": wildcards.study, "table": wildcards.table}
    patterns = {"network": rules.train.output.runs, "baseline": rules.baseline.output.runs}
    return [
        patterns[one.kind].apply_wildcards({**own, one.kind: plan(wildcards).key_of(one)})
        for one in assignments
    ]


def planned(*patterns, **fixed):
    """An input function: the files of these patterns that the config leads to."""
    return lambda wildcards: [
        pattern.apply_wildcards(one)
        for pattern in patterns
        for one in filled_in(sorted(pattern.get_wildcard_names()), dict(wildcards) | fixed)
    ]


def filled_in(names, given):
    """Each combination of values for these wildcards, where they are not `given`."""
    for name in [given["study"]] if "study" in given else plans:
        known = {**plans[name].keys, "file": list(PUBLISHED)}
        if any(given[key] not in known[key] for key in given.keys() & known.keys()):
            raise LayerlabError(CHANGED)
        if OF_MODELS & {*names} - given.keys():
            known |= model_keys(name)
        known |= {key: [value] for key, value in {**given, "study": name}.items()}
        for key, find in {
            "source": source_digest,
            "table": table_digest,
            "chosen": chosen_digest,
            "test": test_digest,
        }.items():
            if key in names and key not in known:
                known[key] = [find(name)]
        for values in itertools.product(*(known[key] for key in names)):
            yield dict(zip(names, values), study=name)


@cache
def model_keys(name):
    return {
        kind: [plans[name].key_of(one) for one in compared(name).values() if one.kind == kind]
        for kind in ("network", "baseline")
    }


def fetched(file):
    """The local path of a rule's file, which is first copied there if it is in storage."""
    if file.is_storage and file.storage_object.exists():
        Path(file).parent.mkdir(parents=True, exist_ok=True)
        file.storage_object.retrieve_object()
    return Path(file)


def exists(file):
    return file.storage_object.exists() if file.is_storage else Path(file).exists()


@cache
def stored(file):
    with refusing():
        return read_json(fetched(file))


def outputs_of(name, inputs=(), **wildcards):
    """A checkpoint's outputs, once they are made. Snakemake would neither pass nor rerun one that
    has lost some of them, and would hand its first to the jobs that wait."""
    files = [pattern.apply_wildcards(wildcards) for pattern in getattr(rules, name).output]
    there = [*map(exists, [*files, *inputs])]
    if any(there[: len(files)]) and not all(there):
        workflow.dag.forcefiles.update(files)
    return getattr(checkpoints, name).get(**wildcards).output


def source_files(name):
    """The table's file or its download, in a list that is empty for scikit-learn's tables."""
    keys = settings.studies[name].data
    if keys.is_url:
        [url] = plans[name].keys["url"]
        return [checkpoints.download.get(study=name, url=url).output.folder]
    return user_files(local_path(keys))


def user_files(path):
    if not path or "{" in str(path):  # Snakemake would take the brace for a wildcard
        return []
    file = local(str(path)) if in_storage and path.exists() else str(path)
    file = file if is_module else ancient(file)  # its checksum counts, and not its time
    return [IOFile(workflow_paths.modify(file), rules.read.rule)]


@cache
def source_checksum(name):
    files, keys = source_files(name), settings.studies[name].data
    if is_module and workflow.is_main_process:
        outputs_of("await_source", files, study=name, reading=plans[name].keys["reading"][0])
    with refusing():
        path = file_at(fetched(files[0])) if files else local_path(keys)
        if path and not path.exists():
            check_source(keys, f"studies.{name}.data.source")
        return checksum(path) if path else ""


def test_path(name):
    """The path of `data.test` on this machine."""
    path = Path(settings.studies[name].data.test).expanduser()
    return next(map(fetched, user_files(path)), path)


@cache
def test_checksum(name):
    with refusing():
        return checksum(test_path(name))


def test_digest(name):
    if not settings.studies[name].data.test:
        return digest()
    return digest(test_checksum(name), plans[name].keys["reading"], plans[name].keys["tested"])


def source_digest(name):
    return digest(source_checksum(name), plans[name].keys["reading"])


@cache
def reading(name):
    """The outputs of `read`."""
    wildcards = {"study": name, "source": source_digest(name)}
    before_any_job(name, rules.read.output.facts.apply_wildcards(wildcards))
    return outputs_of("read", **wildcards)


def table_digest(name):
    return stored(reading(name).facts)["digest"]


@cache
def first_reading(name, table):
    """Snakemake takes a file as it finds it if no rule can make it. So a table that is there, or
    is not the source's, gets an input that does not exist."""
    own = {"study": name, "table": table}
    there = all(exists(pattern.apply_wildcards(own)) for pattern in rules.table.output)
    if there or table != table_digest(name):
        return {"read": f"no source of table {table}"}
    return {"read": reading(name).table, "facts": reading(name).facts}
