"""From Snakemake's command line to a checked plan."""

import sys
from pathlib import Path
from typing import Any

from layerlab.config.loading import load_config
from layerlab.errors import LayerlabError
from layerlab.pipeline.code import workflow_folder
from layerlab.pipeline.jobs import Jobs, say
from layerlab.pipeline.plan import Plan
from layerlab.pipeline.resources import Needs


def launch(workflow: Any) -> tuple[Plan, Jobs, Needs]:
    """Read the config again, as Snakemake's own reader lets repeated keys through."""
    local = Path("config.yaml")
    default = local if local.exists() else workflow_folder() / local
    if not (local.exists() or workflow.overwrite_configfiles):
        say(
            f"There is no config.yaml in {Path.cwd()}, so these are the example studies. "
            "For your own table, run: layerlab init FILE --target COLUMN"
        )
    try:
        files = [Path(file) for file in workflow.overwrite_configfiles] or [default]
        plan = Plan(load_config(files, workflow.config_settings.config))
        jobs = Jobs(plan)
        jobs.check_networks()
    except (LayerlabError, OSError) as error:
        sys.exit(f"layerlab: {error}")
    return plan, jobs, Needs(plan, workflow.resource_settings.cores or 1)
