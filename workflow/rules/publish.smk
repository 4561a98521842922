# The files with fixed names. Each rule's receipt is its last output.

import re

from layerlab.files import copy
from layerlab.pipeline.cleaning import clean
from layerlab.pipeline.plan import TEMPLATES

PUBLISHED = {
    "dataset.json": rules.describe.output.dataset,
    "runs.csv": rules.evaluate.output.csv,
    "history.parquet": rules.collect.output.history,
    "predictions.parquet": rules.collect.output.predictions,
    "verdict.json": None,  # the study's `final_verdict`
    "summary.csv": rules.verdict.output.summary,
    "summary.md": rules.tabulate.output.markdown,
    "summary.tex": rules.tabulate.output.latex,
    "hard_rows.csv": rules.hard_rows.output.csv,
}


rule publish:
    input:
        unless_current("publish"),
        made=lambda wildcards: planned(published(wildcards)),
    output:
        published=update("results/{study}/{file}"),
        receipt="results/{study}/work/receipts/{file}.json",
    wildcard_constraints:
        file="|".join(map(re.escape, PUBLISHED)),
    localrule: True
    params:
        version=lambda wildcards: version(*published(wildcards).get_wildcard_names())(wildcards),
    run:
        outdate_report()
        call(copy, source=input.made, path=output.published)
        sign(output.receipt, params.version)


rule model:
    input:
        unless_current("model"),
        archive=of_products(rules.finish.output.archive, "model"),
        facts=of_products(rules.finish.output.facts, "model"),
    output:
        model_json=update("results/{study}/model/model.json"),
        model_keras=update("results/{study}/model/model.keras"),
        model_onnx=update("results/{study}/model/model.onnx"),
        receipt="results/{study}/work/receipts/model.json",
    localrule: True
    params:
        version=version("tested"),
    run:
        files = [fetched(file.apply_wildcards(wildcards)) for file in rules.model.output[:-1]]
        install(wildcards, input, files[0].parent)
        files[-1].touch()  # an earlier release's model, if it was kept, has no graph
        sign(output.receipt, params.version)


rule winner:
    input:
        unless_current("winner"),
        archive=of_products(rules.finish.output.archive, "winner"),
        facts=of_products(rules.finish.output.facts, "winner"),
    output:
        folder=update(directory("results/{study}/winner")),
        receipt="results/{study}/work/receipts/winner.json",
    localrule: True
    params:
        version=version("tested"),
    run:
        install(wildcards, input, output.folder)
        sign(output.receipt, params.version)


rule exported:
    input:
        unless_current("exported"),
        archive=of_products(rules.finish.output.archive),
        facts=of_products(rules.finish.output.facts),
    output:
        folder=update(directory("results/{study}/models/{exported}")),
        receipt="results/{study}/work/receipts/models/{exported}.json",
    wildcard_constraints:
        exported="|".join(map(re.escape, exports)) or "none",
    localrule: True
    params:
        version=version("tested"),
    run:
        install(wildcards, input, output.folder)
        sign(output.receipt, params.version)


rule figures:
    input:
        unless_current("figures"),
        facts=planned(rules.gather.output.facts),
    output:
        folder=update(directory("results/{study}/figures")),
        receipt="results/{study}/work/receipts/figures.json",
    localrule: True
    params:
        version=version("gathered", "test"),
    run:
        outdate_report()
        call(reporting.unpack_figures, **input, folder=output.folder)
        sign(output.receipt, params.version)


rule report:
    input:
        unless_current("report"),
        planned(
            rules.publish.output.receipt,
            rules.model.output.receipt,
            rules.winner.output.receipt,
            rules.figures.output.receipt,
        ),
        exported_folders("receipt"),
        studies=planned(rules.gather.output.facts),
        templates=[ancient(local(str(path))) for path in TEMPLATES],
    output:
        html=report(update("results/report.html"), category="Report"),
        receipt="results/.work/report.json",
    localrule: True
    params:
        title=lambda wildcards: settings.title,
        version=version("page", "test"),
    run:
        call(reporting.report, **input, title=params.title, html=output.html)
        sign(output.receipt, params.version)


# A failure costs nothing else, and leaves a receipt that makes the next run try again.
rule track:
    input:
        unless_current("track"),
        rules.report.output.receipt,
        tables=planned(rules.read.output.facts),
        verdicts=planned(rules.verdict.output.verdict),
        histories=planned(rules.publish.output.published, file="history.parquet"),
    output:
        receipt="results/.work/tracked.json",
    log:
        "results/.work/tracked.log",
    localrule: True
    params:
        config=lambda wildcards: settings,
        version=version("tracked"),
    run:
        try:
            general.run(
                exporting.track,
                log,
                **input,
                config=params.config,
                model_keys=[model_keys(name)["network"] for name in plans],
            )
            sign(output.receipt, params.version)
        except LayerlabError:
            failure = console.explanations.pop()
            console.say(
                f"Warning: MLflow tracking failed, and the next run will retry. {failure}"
            )
            sign(output.receipt, "failed")


rule clean:
    input:
        facts=planned(rules.read.output.facts),
    localrule: True
    run:
        for (name, own), facts in zip(plans.items(), input.facts):
            wanted = {source_digest(name), table_digest(name), test_digest(name), *own.digests}
            console.say(call(clean, study=Path(facts).parents[1], wanted=wanted))
