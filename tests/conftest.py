import os
from pathlib import Path

import pytest
from hypothesis import settings

from layerlab.pipeline.worker import WORKER_ENVIRONMENT

os.environ.update(WORKER_ENVIRONMENT, TF_NUM_INTRAOP_THREADS="1")
settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _shared_compile_cache(tmp_path_factory):
    os.environ["LAYERLAB_CACHE"] = str(tmp_path_factory.getbasetemp().parent / "layerlab-cache")


@pytest.fixture(scope="session")
def public_tables():
    folder = Path(os.environ.get("LAYERLAB_TABLES", "absent")).resolve()
    if not folder.is_dir():
        pytest.skip("set LAYERLAB_TABLES to the folder of public tables (see benchmarks/README.md)")
    os.environ["SCIKIT_LEARN_DATA"] = str(folder / "scikit_learn_data")
    return folder
