# Models trained on all rows: the recommended network, and the winner's members.

from layerlab.export import jobs as exporting


rule export:
    input:
        table=rules.table.output.table,
        splits=planned(rules.split.output.splits),
        runs="results/{study}/work/network-{table}-{chosen}.npz",
    output:
        weights="results/{study}/work/model-{table}-{chosen}-{refit}.keras",
        description="results/{study}/work/model-{table}-{chosen}-{refit}.json",
        facts="results/{study}/work/final-{table}-{chosen}-{refit}.json",
    log:
        "results/{study}/logs/export-{table}-{chosen}-{refit}.log",
    priority: 10**9
    threads: lambda wildcards: network(wildcards).training.ensemble
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        network=network,
        reading=lambda wildcards: study(wildcards).data,
    run:
        tensorflow.run(
            exporting.refit,
            log,
            has_gpu(resources),
            **input,
            **params,
            **output,
            threads=threads,
        )


rule network_member:
    input:
        table=rules.table.output.table,
        splits=planned(rules.split.output.splits),
        runs=rules.train.output.runs,
    output:
        weights="results/{study}/work/ensemble-{table}-{network}-{refit}.keras",
        description="results/{study}/work/ensemble-{table}-{network}-{refit}.json",
    log:
        "results/{study}/logs/ensemble-{table}-{network}-{refit}.log",
    priority: 10**9
    group:
        small_jobs("network_member")
    threads: lambda wildcards: 1 + (work(wildcards).seconds > needs.SMALL_SECONDS)
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        network=network,
        reading=lambda wildcards: study(wildcards).data,
    run:
        job, gpu = exporting.network_member, has_gpu(resources)
        tensorflow.run(job, log, gpu, **input, **params, **output, threads=threads)


rule baseline_member:
    input:
        table=rules.table.output.table,
        splits=planned(rules.split.output.splits),
        runs=rules.baseline.output.runs,
    output:
        weights="results/{study}/work/refit-{table}-{baseline}-{refit}.bin",
        description="results/{study}/work/refit-{table}-{baseline}-{refit}.json",
    log:
        "results/{study}/logs/refit-{table}-{baseline}-{refit}.log",
    priority: 10**9
    group:
        small_jobs("baseline_member")
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        name=lambda wildcards: assignment(wildcards).name,
        reading=lambda wildcards: study(wildcards).data,
    run:
        general.run(exporting.baseline_member, log, **input, **params, **output)
