rule train:
    input:
        planned("table"),
        planned("splits"),
    output:
        "results/{study}/work/network-{key}.npz",
    log:
        "results/{study}/logs/network-{key}.log",
    priority: heaviest_first
    group:
        group_for
    threads: threads_for
    resources:
        mem_mb=memory_for,
        runtime=minutes_for,
    run:
        jobs.train(study(wildcards), wildcards.key, threads, resources, log)


rule baseline:
    input:
        planned("table"),
        planned("splits"),
    output:
        "results/{study}/work/baseline-{key}.npz",
    log:
        "results/{study}/logs/baseline-{key}.log",
    priority: heaviest_first
    group:
        group_for
    threads: threads_for
    resources:
        mem_mb=memory_for,
        runtime=minutes_for,
    run:
        jobs.baseline(study(wildcards), wildcards.key, threads, log)


rule compare_gradients:
    input:
        planned("table"),
        planned("splits"),
    output:
        "results/{study}/work/gradients-{key}.json",
        "results/{study}/work/descent-{key}.json",
    log:
        "results/{study}/logs/gradients-{key}.log",
    localrule: True
    run:
        jobs.compare_gradients(study(wildcards), log)
