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
    "verdict.json": rules.conclude.output.answer,
    "summary.csv": rules.verdict.output.summary,
    "hard_rows.csv": rules.hard_rows.output.csv,
}


rule publish:
    input:
        unless_current("publish"),
        made=lambda wildcards: planned(PUBLISHED[wildcards.file]),
    output:
        published=update("results/{study}/{file}"),
        receipt="results/{study}/work/receipts/{file}.json",
    wildcard_constraints:
        file="|".join(map(re.escape, PUBLISHED)),
    localrule: True
    params:
        version=lambda wildcards: version(*PUBLISHED[wildcards.file].get_wildcard_names())(
            wildcards
        ),
    run:
        outdate_report()
        call(copy, source=input.made, path=output.published)
        sign(output.receipt, params.version)


rule model:
    input:
        unless_current("model"),
        weights=planned(rules.export.output.weights),
        description=planned(rules.export.output.description),
        verdict=planned(rules.verdict.output.verdict),
    output:
        model_keras=update("results/{study}/model/model.keras"),
        model_json=update("results/{study}/model/model.json"),
        receipt="results/{study}/work/receipts/model.json",
    localrule: True
    params:
        version=version("verdict", "refit"),
    run:
        outdate_report()
        files = [fetched(file.apply_wildcards(wildcards)) for file in rules.model.output[:2]]
        if warning := call(exporting.install_model, **input, files=files):
            console.say(f"{wildcards.study}: {warning}")
        sign(output.receipt, params.version)


rule winner:
    input:
        unless_current("winner"),
        weights=members("weights"),
        descriptions=members("description"),
        verdict=planned(rules.verdict.output.verdict),
    output:
        folder=update(directory("results/{study}/winner")),
        receipt="results/{study}/work/receipts/winner.json",
    localrule: True
    params:
        version=version("verdict", "refit"),
    run:
        outdate_report()
        if warning := call(exporting.install_winner, **input, folder=output.folder):
            console.say(f"{wildcards.study}: {warning}")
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
        version=version("gathered"),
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
        studies=planned(rules.gather.output.facts),
        templates=[ancient(local(str(path))) for path in TEMPLATES],
    output:
        html=report(update("results/report.html"), category="Report"),
        receipt="results/.work/report.json",
    localrule: True
    params:
        title=lambda wildcards: settings.title,
        version=version("page"),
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
            wanted = {source_digest(name), table_digest(name), *own.digests}
            console.say(call(clean, study=Path(facts).parents[1], wanted=wanted))
