rule download:
    output:
        "results/{study}/download/{key}/{file}",
    log:
        "results/{study}/logs/download-{key}-{file}.log",
    priority: 10**9
    localrule: True
    run:
        jobs.download(study(wildcards), log)


rule read:
    input:
        planned("download"),
    output:
        "results/{study}/work/table-{key}.npz",
    log:
        "results/{study}/logs/table-{key}.log",
    priority: 10**9
    localrule: True
    run:
        jobs.read(study(wildcards), log)


rule split:
    input:
        planned("table"),
    output:
        "results/{study}/work/splits-{key}.npz",
    log:
        "results/{study}/logs/splits-{key}.log",
    priority: 10**9
    localrule: True
    run:
        jobs.split(study(wildcards), log)


rule describe:
    input:
        planned("table"),
        planned("splits"),
        stamp("describe"),
    output:
        "results/{study}/dataset.json",
    log:
        "results/{study}/logs/describe.log",
    localrule: True
    run:
        jobs.describe(study(wildcards), log)
