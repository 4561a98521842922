import sys

from snakemake.utils import min_version

min_version("9.27")
sys.path.insert(0, f"{workflow.basedir}/workflow")

from layerlab.pipeline.console import quieten
from layerlab.pipeline.launch import launch

plan, jobs, needs = launch(workflow)


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/plot.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        rules.report.output,
        plan.report_stamp,
        plan.products,
        plan.tracked,
    localrule: True


onstart:
    quieten(logger)
    if workflow.local_exec:
        jobs.warm_up()


onsuccess:
    jobs.finish()
