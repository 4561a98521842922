"""Where the workflow's files are, in a checkout or an installation."""

from importlib.util import find_spec
from pathlib import Path

from layerlab.errors import LayerlabError

PACKAGE = Path(__file__).parent
WORKFLOW = PACKAGE.parents[1]
if not (WORKFLOW / "Snakefile").exists():
    WORKFLOW = PACKAGE.parent / "layerlab_workflow"
SNAKEFILE = str(WORKFLOW / "Snakefile")


def require_snakemake() -> None:
    if not find_spec("snakemake"):
        raise LayerlabError(
            "this installation can only predict. To run studies, install layerlab with its "
            "dependencies: `pip install .` in the checkout."
        )
