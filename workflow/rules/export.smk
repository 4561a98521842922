# Models trained on all rows, the folders that are made of them, and their scores on `data.test`.

from layerlab.export import jobs as exporting


rule export:
    input:
        table=rules.table.output.table,
        splits=planned(rules.split.output.splits),
        runs="results/{study}/work/network-{table}-{chosen}.npz",
    output:
        graph="results/{study}/work/model-{table}-{chosen}-{refit}.onnx",
        keras="results/{study}/work/model-{table}-{chosen}-{refit}.keras",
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
        graph="results/{study}/work/ensemble-{table}-{network}-{refit}.onnx",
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
        own = {"keras": [], "facts": [], "threads": threads}
        tensorflow.run(
            exporting.refit, log, has_gpu(resources), **input, **params, **output, **own
        )


rule baseline_member:
    input:
        table=rules.table.output.table,
        splits=planned(rules.split.output.splits),
        runs=rules.baseline.output.runs,
    output:
        graph="results/{study}/work/refit-{table}-{baseline}-{refit}.onnx",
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


rule finish:
    input:
        unpack(member_files),
        table=rules.table.output.table,
        splits=planned(rules.split.output.splits),
        answer=planned(rules.conclude.output.answer),
    output:
        archive="results/{study}/work/product-{table}-{chosen}-{product}.tar",
        facts="results/{study}/work/product-{table}-{chosen}-{product}.json",
    log:
        "results/{study}/logs/product-{table}-{chosen}-{product}.log",
    priority: 10**9
    localrule: True
    params:
        names=lambda wildcards: [one.name for one in members(wildcards)],
        role=lambda wildcards: plan(wildcards).products[wildcards.product].role,
        costs=lambda wildcards: study(wildcards).verdict.costs,
    run:
        general.run(exporting.finish, log, **input, **params, **output)


# It runs early, so that a mistake in the file is soon known. Only `score_test` takes its output.
rule read_test:
    input:
        table=rules.table.output.table,
    output:
        rows="results/{study}/work/test-{table}-{test}.npz",
    log:
        "results/{study}/logs/test-{table}-{test}.log",
    priority: 10**9
    localrule: True
    params:
        source=lambda wildcards: test_path(wildcards.study),
        expected=lambda wildcards: test_checksum(wildcards.study),
        data=lambda wildcards: study(wildcards).data,
    run:
        general.run(exporting.read_test, log, **input, **params, **output)


rule score_test:
    input:
        table=rules.table.output.table,
        rows=rules.read_test.output.rows,
        answer=planned(rules.conclude.output.answer),
        archives=of_products(rules.finish.output.archive, "model", "winner"),
    output:
        tested="results/{study}/work/tested-{table}-{chosen}-{test}.json",
    log:
        "results/{study}/logs/tested-{table}-{chosen}-{test}.log",
    localrule: True
    run:
        general.run(exporting.score_test, log, **input, **output)
