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


rule plot_winner:
    input:
        product=rules.finish.output.facts,
    output:
        figures="results/{study}/work/use-{table}-{chosen}-{product}-{look}.json",
    log:
        "results/{study}/logs/use-{table}-{chosen}-{product}-{look}.log",
    localrule: True
    run:
        general.run(reporting.plot_winner, log, **input, **output)


rule plot_sketches:
    input:
        table=rules.table.output.table,
        splits=planned(rules.split.output.splits),
        runs=planned(rules.train.output.runs),
    output:
        sketches="results/{study}/work/sketches-{table}-{hard}-{look}.json",
    log:
        "results/{study}/logs/sketches-{table}-{hard}-{look}.log",
    localrule: True
    run:
        general.run(reporting.plot_sketches, log, **input, **output)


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


rule tabulate:
    input:
        dimensions=rules.table.output.dimensions,
        verdict=planned(rules.verdict.output.verdict),
    output:
        markdown="results/{study}/work/summary-{table}-{tabulated}.md",
        latex="results/{study}/work/summary-{table}-{tabulated}.tex",
    localrule: True
    run:
        call(reporting.tabulate, **input, **output)


rule gather:
    input:
        dataset=planned(rules.describe.output.dataset),
        verdict=lambda wildcards: planned(final_verdict(wildcards.study))(wildcards),
        hard=planned(rules.hard_rows.output.details),
        final=planned(rules.export.output.facts),
        products=of_products(rules.finish.output.facts, "model", "winner"),
        gradients=planned(rules.compare_gradients.output.comparison),
        figures=planned(
            rules.plot_data.output.figures,
            rules.plot_comparison.output.figures,
            rules.plot_learning.output.figures,
            rules.plot_gradients.output.figures,
            rules.plot_errors.output.figures,
            rules.plot_model.output.figures,
        ),
        sketches=planned(rules.plot_sketches.output.sketches),
        network_figures=panels,
        winner=of_products(rules.plot_winner.output.figures, "winner"),
    output:
        facts="results/{study}/work/study-{table}-{source}-{chosen}-{test}-{gathered}.json",
    localrule: True
    params:
        drawn=lambda wildcards: [one.name for one in drawn(wildcards.study)],
        name="{study}",
        study=study,
    run:
        call(reporting.gather, **input, **params, **output)
