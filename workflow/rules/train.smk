from layerlab.models import jobs as models


rule train:
    input:
        table=rules.table.output.table,
        dimensions=rules.table.output.dimensions,
        splits=planned(rules.split.output.splits),
        earlier=first_repeat,
    output:
        runs="results/{study}/work/network-{table}-{network}.npz",
    log:
        "results/{study}/logs/network-{table}-{network}.log",
    priority: heaviest_first
    group:
        small_jobs("train")
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        network=network,
        batch=lambda wildcards: assignment(wildcards).batch,
        fewer=lambda wildcards: assignment(wildcards).fewer,
    run:
        line = tensorflow.run(
            models.train, log, has_gpu(resources), **input, **params, **output, threads=threads
        )
        say_progress(wildcards, output.runs, line)


rule baseline:
    input:
        table=rules.table.output.table,
        splits=planned(rules.split.output.splits),
        earlier=first_repeat,
    output:
        runs="results/{study}/work/baseline-{table}-{baseline}.npz",
    log:
        "results/{study}/logs/baseline-{table}-{baseline}.log",
    priority: heaviest_first
    group:
        small_jobs("baseline")
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        model=lambda wildcards: assignment(wildcards).model,
        batch=lambda wildcards: assignment(wildcards).batch,
        fewer=lambda wildcards: assignment(wildcards).fewer,
        balance_for=lambda wildcards: plan(wildcards).balance_for,
    run:
        general.run(models.baseline, log, **input, **params, **output, threads=threads)


rule compare_gradients:
    input:
        table=rules.table.output.table,
        splits=planned(rules.split.output.splits),
    output:
        comparison="results/{study}/work/gradients-{table}-{gradients}.json",
    log:
        "results/{study}/logs/gradients-{table}-{gradients}.log",
    localrule: True
    params:
        network=lambda wildcards: plan(wildcards).networks[study(wildcards).gradients.network],
        iterations=lambda wildcards: study(wildcards).gradients.iterations,
    run:
        tensorflow.run(models.compare_gradients, log, **input, **params, **output)
