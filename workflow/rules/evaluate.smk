rule evaluate:
    input:
        table=rules.table.output.table,
        splits=planned(rules.split.output.splits),
        runs=planned(rules.train.output.runs, rules.baseline.output.runs),
    output:
        scores="results/{study}/work/scores-{table}-{scores}.parquet",
        csv="results/{study}/work/runs-{table}-{scores}.csv",
    log:
        "results/{study}/logs/evaluate-{table}-{scores}.log",
    priority: 10**9
    localrule: True
    params:
        names=model_names,
    run:
        general.run(evaluation.evaluate, log, **input, **params, **output)


rule collect:
    input:
        table=rules.table.output.table,
        splits=planned(rules.split.output.splits),
        runs=planned(rules.train.output.runs, rules.baseline.output.runs),
    output:
        history=temp("results/{study}/work/history-{table}-{collected}.parquet"),
        predictions=temp("results/{study}/work/predictions-{table}-{collected}.parquet"),
    log:
        "results/{study}/logs/collect-{table}-{collected}.log",
    localrule: True
    params:
        names=model_names,
        costs=lambda wildcards: study(wildcards).verdict.costs,
    run:
        general.run(evaluation.collect, log, **input, **params, **output)


checkpoint verdict:
    input:
        table=rules.table.output.table,
        splits=planned(rules.split.output.splits),
        runs=planned(rules.train.output.runs, rules.baseline.output.runs),
        scores=planned(rules.evaluate.output.scores),
    output:
        verdict="results/{study}/work/verdict-{table}-{verdict}.json",
        summary=report(
            "results/{study}/work/summary-{table}-{verdict}.csv",
            category="{study}",
            labels={"file": "summary.csv"},
        ),
    log:
        "results/{study}/logs/verdict-{table}-{verdict}.log",
    priority: 10**9
    localrule: True
    params:
        names=model_names,
        settings=lambda wildcards: study(wildcards).verdict,
        references=lambda wildcards: study(wildcards).references,
        networks=networks,
        own=lambda wildcards: list(plan(wildcards).estimators),
        search=lambda wildcards: last_round(wildcards.study),
    run:
        general.run(evaluation.judge, log, **input, **params, **output)


rule conclude:
    input:
        unpack(learners),
        table=rules.table.output.table,
        splits=planned(rules.split.output.splits),
        verdict=planned(rules.verdict.output.verdict),
    output:
        answer="results/{study}/work/answer-{table}-{chosen}-{answer}.json",
    log:
        "results/{study}/logs/answer-{table}-{chosen}-{answer}.log",
    priority: 10**9
    localrule: True
    run:
        general.run(evaluation.conclude, log, **input, **output)


rule hard_rows:
    input:
        table=rules.table.output.table,
        splits=planned(rules.split.output.splits),
        runs=planned(rules.train.output.runs),
    output:
        csv=report(
            "results/{study}/work/hard_rows-{table}-{hard}.csv",
            category="{study}",
            labels={"file": "hard_rows.csv"},
        ),
        details="results/{study}/work/hard_rows-{table}-{hard}.json",
    log:
        "results/{study}/logs/hard_rows-{table}-{hard}.log",
    localrule: True
    run:
        general.run(evaluation.rank_rows, log, **input, **output)
