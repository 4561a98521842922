rule evaluate:
    input:
        planned("table"),
        planned("splits"),
        planned("models"),
        stamp("evaluate"),
    output:
        "results/{study}/runs.csv",
        "results/{study}/history.parquet",
        "results/{study}/predictions.parquet",
        scores="results/{study}/work/runs.parquet",
    log:
        "results/{study}/logs/evaluate.log",
    priority: 10**9
    localrule: True
    run:
        jobs.evaluate(study(wildcards), output.scores, log)


rule verdict:
    input:
        stamp("verdict"),
        scores=rules.evaluate.output.scores,
    output:
        json="results/{study}/verdict.json",
        summary=report("results/{study}/summary.csv", category="{study}"),
    log:
        "results/{study}/logs/verdict.log",
    priority: 10**9
    localrule: True
    run:
        jobs.verdict(study(wildcards), input.scores, log)


rule hard_rows:
    input:
        stamp("hard_rows"),
        rules.evaluate.output.scores,
    output:
        csv=report("results/{study}/hard_rows.csv", category="{study}"),
        details="results/{study}/work/hard-rows.json",
    log:
        "results/{study}/logs/hard_rows.log",
    localrule: True
    run:
        jobs.hard_rows(study(wildcards), output, log)


rule export:
    input:
        stamp("export"),
        rules.verdict.output.json,
    output:
        "results/{study}/model/model.keras",
        "results/{study}/model/model.json",
        importance="results/{study}/work/importance.json",
    log:
        "results/{study}/logs/export.log",
    priority: 10**9
    threads: export_threads
    resources:
        mem_mb=memory_for,
        runtime=minutes_for,
    run:
        jobs.export(study(wildcards), threads, resources, log)
