# The checked config, and the workers that run the jobs.

import gc
from contextlib import contextmanager

gc.freeze()  # collections would spend a tenth of an idle run on Snakemake's own modules

from layerlab.config.loading import load_config
from layerlab.config.mistakes import validate
from layerlab.config.schema import Config
from layerlab.data.source import check_source, check_test
from layerlab.errors import LayerlabError
from layerlab.installation import WORKFLOW
from layerlab.models import estimators
from layerlab.models.architecture import check_alone
from layerlab.pipeline import console
from layerlab.pipeline.plan import StudyPlan
from layerlab.pipeline.worker import Workers

is_module = not workflow.modifier.is_main_snakefile()
in_storage = workflow.storage_settings.default_storage_provider is not None


@contextmanager
def refusing():
    try:
        yield
    except (LayerlabError, OSError) as error:
        sys.exit(f"layerlab: {error}")


def read_config():
    if config and (is_module or config != workflow.config_settings.overwrite_config):
        return validate(Config, config)  # another Snakefile has set it
    # Files are read again, as Snakemake lets repeated keys through, and takes `no` for false.
    files = [*map(Path, workflow.overwrite_configfiles or ["config.yaml"])]
    if not (workflow.overwrite_configfiles or files[0].exists()):
        files = [WORKFLOW / "config.yaml"]
        console.say(
            f"There is no config.yaml in {Path.cwd()}, so these are the example studies. "
            "For your own table, run: layerlab init FILE --target COLUMN"
        )
    elif not workflow.overwrite_configfiles:
        workflow.configfiles.append("config.yaml")  # which sends it along with remote jobs
    return load_config(files, workflow.config_settings.config)


general = Workers(
    [
        "data.reading",
        "models.baselines",
        "evaluation.verdict",
        "report.figures.answer",
        "export.product",
        "evaluation.hard_rows",
    ],
    reused=["report.jobs"],
)
# Keras imports the hidden ones if it can, which takes seconds. Training uses none of them.
tensorflow = Workers(
    ["models.training.network", "export.network"],
    hidden=["jax", "matplotlib", "pandas", "scipy", "sklearn"],
    reused=["models.jobs", "export.jobs"],
)


def checked_estimators(name):
    return {
        own.name: general.run(
            estimators.checked, [], own=own, key=f"studies.{name}.baselines[{place}]"
        )
        for place, own in enumerate(settings.studies[name].baselines)
        if not isinstance(own, str)
    }


with refusing():
    settings = read_config()
    plans = {
        name: StudyPlan(name, study, settings, checked_estimators(name))
        for name, study in settings.studies.items()
    }
    for name, plan in plans.items():
        elsewhere = in_storage or is_module or not workflow.is_main_process
        check_source(plan.study.data, f"studies.{name}.data.source", elsewhere)
        check_test(plan.study.data, f"studies.{name}.data.test", elsewhere)
        for network in [*plan.networks.values(), *plan.exports.values()]:
            isinstance(network, str) or check_alone(network)
