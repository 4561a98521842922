rule plot_data:
    input:
        planned("table"),
    output:
        "results/{study}/work/scatter-{key}.json",
    log:
        "results/{study}/logs/scatter-{key}.log",
    localrule: True
    run:
        jobs.plot_data(study(wildcards), log)


rule plot_network:
    input:
        runs_of,
    output:
        "results/{study}/work/panels-{key}.json",
    log:
        "results/{study}/logs/panels-{key}.log",
    localrule: True
    run:
        jobs.plot_network(study(wildcards), wildcards.key, log)


rule plot_comparison:
    input:
        stamp("plot"),
        rules.verdict.output.json,
    output:
        "results/{study}/work/comparison-figures.json",
    log:
        "results/{study}/logs/plot_comparison.log",
    localrule: True
    run:
        jobs.plot_comparison(study(wildcards), output, log)


rule plot_errors:
    input:
        stamp("plot"),
        rules.verdict.output.json,
        rules.hard_rows.output.details,
    output:
        "results/{study}/work/error-figures.json",
    log:
        "results/{study}/logs/plot_errors.log",
    localrule: True
    run:
        jobs.plot_errors(study(wildcards), output, log)


rule plot_model:
    input:
        stamp("plot"),
        rules.export.output.importance,
    output:
        "results/{study}/work/model-figures.json",
    log:
        "results/{study}/logs/plot_model.log",
    localrule: True
    run:
        jobs.plot_model(study(wildcards), output, log)


rule unpack_figures:
    input:
        planned("bundles"),
        planned("network_figures"),
    output:
        directory("results/{study}/figures"),
    log:
        "results/{study}/logs/unpack_figures.log",
    localrule: True
    run:
        jobs.unpack_figures(study(wildcards), output, log)
