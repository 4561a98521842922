import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")
sys.path.insert(0, str(Path(str(workflow.snakefile)).parent / "workflow"))
host_target = workflow.default_target  # of a Snakefile that uses this one as a module


include: "workflow/rules/launch.smk"
include: "workflow/rules/names.smk"
include: "workflow/rules/choices.smk"
include: "workflow/rules/needs.smk"
include: "workflow/rules/receipts.smk"
include: "workflow/rules/waiting.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/search.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/export.smk"
include: "workflow/rules/plot.smk"
include: "workflow/rules/publish.smk"


rule all:
    default_target: not host_target
    input:
        rules.report.output.html,
        planned(rules.publish.output.published),
        planned(*rules.model.output[:-1]),
        planned(rules.winner.output.folder, rules.figures.output.folder),
        exported_folders("folder"),
        rules.track.output.receipt if settings.tracking else [],
    localrule: True


onstart:
    console.quieten(logger)
    pending = {job.rule.name for job in workflow.dag.needrun_jobs()}
    if workflow.local_exec and pending & {*"read train search export network_member".split()}:
        tensorflow.ensure_running()  # its import overlaps the reading
    start_ticking()


onerror:
    stop_ticking()


onsuccess:
    stop_ticking()
    if not in_storage and any(job.rule is rules.report.rule for job in workflow.dag.jobs):
        console.say(f"Report: {Path(rules.report.output.html).resolve()}")
