from layerlab.report import jobs as reporting


rule plot_data:
    input:
        table=rules.table.output.table,
    output:
        figures="results/{study}/work/scatter-{table}-{look}.json",
    log:
        "results/{study}/logs/scatter-{table}-{look}.log",
    localrule: True
    run:
        general.run(reporting.plot_data, log, **input, **output)


rule plot_network:
    input:
        table=rules.table.output.table,
        splits=planned(rules.split.output.splits),
        runs=rules.train.output.runs,
    output:
        figures="results/{study}/work/panels-{table}-{network}-{look}.json",
    log:
        "results/{study}/logs/panels-{table}-{network}-{look}.log",
    localrule: True
    run:
        general.run(reporting.plot_network, log, **input, **output)


rule plot_comparison:
    input:
        dimensions=rules.table.output.dimensions,
        verdict=rules.verdict.output.verdict,
    output:
        figures="results/{study}/work/comparison-{table}-{verdict}-{look}.json",
    log:
        "results/{study}/logs/comparison-{table}-{verdict}-{look}.log",
    localrule: True
    run:
        general.run(reporting.plot_comparison, log, **input, **output)


rule plot_learning:
    input:
        dimensions=rules.table.output.dimensions,
        verdict=rules.conclude.output.answer,
    output:
        figures="results/{study}/work/learning-{table}-{chosen}-{answer}-{look}.json",
    log:
        "results/{study}/logs/learning-{table}-{chosen}-{answer}-{look}.log",
    localrule: True
    run:
        general.run(reporting.plot_learning, log, **input, **output)


rule plot_errors:
    input:
        table=rules.table.output.table,
        splits=planned(rules.split.output.splits),
        runs=rules.export.input.runs,
        hard=rules.hard_rows.output.details,
    output:
        figures="results/{study}/work/errors-{table}-{chosen}-{hard}-{look}.json",
    log:
        "results/{study}/logs/errors-{table}-{chosen}-{hard}-{look}.log",
    localrule: True
    run:
        general.run(reporting.plot_errors, log, **input, **output)


rule plot_model:
    input:
        final=rules.export.output.facts,
    output:
        figures="results/{study}/work/diagrams-{table}-{chosen}-{refit}-{look}.json",
    log:
        "results/{study}/logs/diagrams-{table}-{chosen}-{refit}-{look}.log",
    localrule: True
    run:
        general.run(reporting.plot_model, log, **input, **output)


rule plot_gradients:
    input:
        comparison=rules.compare_gradients.output.comparison,
    output:
        figures="results/{study}/work/descent-{table}-{gradients}-{look}.json",
    log:
        "results/{study}/logs/descent-{table}-{gradients}-{look}.log",
    localrule: True
    run:
        general.run(reporting.plot_gradients, log, **input, **output)


rule gather:
    input:
        dataset=planned(rules.describe.output.dataset),
        verdict=planned(rules.conclude.output.answer),
        hard=planned(rules.hard_rows.output.details),
        final=planned(rules.export.output.facts),
        members=members("description"),
        gradients=planned(rules.compare_gradients.output.comparison),
        figures=planned(
            rules.plot_data.output.figures,
            rules.plot_comparison.output.figures,
            rules.plot_learning.output.figures,
            rules.plot_gradients.output.figures,
            rules.plot_errors.output.figures,
            rules.plot_model.output.figures,
        ),
        network_figures=planned(rules.plot_network.output.figures),
    output:
        facts="results/{study}/work/study-{table}-{source}-{chosen}-{gathered}.json",
    localrule: True
    params:
        name="{study}",
        study=study,
    run:
        call(reporting.gather, **input, **params, **output)
