checkpoint download:
    output:
        folder=directory("results/{study}/download/{url}"),
    log:
        "results/{study}/logs/download-{url}.log",
    priority: 10**9
    localrule: True
    params:
        data=lambda wildcards: study(wildcards).data,
    run:
        general.run(data.download, log, **params, **output)


# Another Snakefile may have a rule that makes the table, and its checksum must wait for that.
checkpoint await_source:
    input:
        lambda wildcards: source_files(wildcards.study),
    output:
        touch("results/{study}/work/awaited-{reading}.txt"),
    localrule: True


checkpoint read:
    input:
        source=lambda wildcards: source_files(wildcards.study),
    output:
        facts="results/{study}/work/read-{source}.json",
        table="results/{study}/work/read-{source}.npz",
    log:
        "results/{study}/logs/read-{source}.log",
    priority: 10**9
    localrule: True
    params:
        expected=lambda wildcards: source_checksum(wildcards.study),
        data=lambda wildcards: study(wildcards).data,
        settings=lambda wildcards: study(wildcards).split,
    run:
        general.run(data.read, log, **input, **params, **output)


# From here on the table goes by its content, so reading the same table again retrains nothing.
# Its inputs are the outputs of `read`, but only while the table is not there yet.
rule table:
    input:
        unpack(lambda wildcards: first_reading(wildcards.study, wildcards.table)),
    output:
        table="results/{study}/work/table-{table}.npz",
        dimensions="results/{study}/work/dimensions-{table}.json",
    priority: 10**9
    localrule: True
    run:
        call(plan(wildcards).check, facts=data.TableFacts.load(Path(input.facts)))
        call(data.name_table, **input, **output)


rule split:
    input:
        table=rules.table.output.table,
    output:
        splits="results/{study}/work/splits-{table}-{split}.npz",
    log:
        "results/{study}/logs/split-{table}-{split}.log",
    priority: 10**9
    localrule: True
    params:
        settings=lambda wildcards: study(wildcards).split,
        seed=lambda wildcards: study(wildcards).seed,
        replay=lambda wildcards: study(wildcards).replay,
    run:
        general.run(data.split, log, **input, **params, **output)


rule describe:
    input:
        table=rules.table.output.table,
        splits=planned(rules.split.output.splits),
        facts=rules.read.output.facts,
    output:
        dataset="results/{study}/work/dataset-{table}-{source}-{describe}.json",
    log:
        "results/{study}/logs/describe-{table}-{source}-{describe}.log",
    localrule: True
    params:
        data=lambda wildcards: study(wildcards).data,
        settings=lambda wildcards: study(wildcards).split,
    run:
        general.run(data.describe, log, **input, **params, **output)
