"""Where the workflow's files are, in a checkout or an installation."""

from pathlib import Path

PACKAGE = Path(__file__).parent
WORKFLOW = PACKAGE.parents[1]
if not (WORKFLOW / "Snakefile").exists():
    WORKFLOW = PACKAGE.parent / "layerlab_workflow"
SNAKEFILE = str(WORKFLOW / "Snakefile")
