rule train:
    threads: threads_for
    resources:
        mem_mb=memory_for,
        runtime=minutes_for,
    priority: heaviest_first
    group:
        group_for
    input:
        planned("table"),
        planned("splits"),
    output:
        "results/{study}/work/network-{key}.npz",
    log:
        "results/{study}/logs/network-{key}.log",
    run:
        jobs.train(study(wildcards), wildcards.key, threads, resources, log)


rule baseline:
    threads: threads_for
    resources:
        mem_mb=memory_for,
        runtime=minutes_for,
    priority: heaviest_first
    group:
        group_for
    input:
        planned("table"),
        planned("splits"),
    output:
        "results/{study}/work/baseline-{key}.npz",
    log:
        "results/{study}/logs/baseline-{key}.log",
    run:
        jobs.baseline(study(wildcards), wildcards.key, threads, log)


rule compare_gradients:
    localrule: True
    input:
        planned("table"),
        planned("splits"),
    output:
        "results/{study}/work/gradients-{key}.json",
        "results/{study}/work/descent-{key}.json",
    log:
        "results/{study}/logs/gradients-{key}.log",
    run:
        jobs.compare_gradients(study(wildcards), log)
