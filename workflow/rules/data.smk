rule download:
    localrule: True
    priority: 10**9
    output:
        "results/{study}/download/{key}/{file}",
    log:
        "results/{study}/logs/download-{key}-{file}.log",
    run:
        jobs.download(study(wildcards), log)


rule read:
    localrule: True
    priority: 10**9
    input:
        planned("download"),
    output:
        "results/{study}/work/table-{key}.npz",
    log:
        "results/{study}/logs/table-{key}.log",
    run:
        jobs.read(study(wildcards), log)


rule split:
    localrule: True
    priority: 10**9
    input:
        planned("table"),
    output:
        "results/{study}/work/splits-{key}.npz",
    log:
        "results/{study}/logs/splits-{key}.log",
    run:
        jobs.split(study(wildcards), log)


rule describe:
    localrule: True
    input:
        planned("table"),
        planned("splits"),
        stamp("describe"),
    output:
        "results/{study}/dataset.json",
    log:
        "results/{study}/logs/describe.log",
    run:
        jobs.describe(study(wildcards), log)
