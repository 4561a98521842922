"""What Python programs call. Imports wait until then, so that `import layerlab` is instant."""

import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from layerlab.comparing import Comparison
    from layerlab.predict.model import Model

PathLike = str | os.PathLike[str]


def compare(
    table: "PathLike | pd.DataFrame",
    target: str | int,
    folder: PathLike = "study",
    **keys: Any,
) -> "Comparison":
    """Run a study of `table` in `folder`, reusing the work that is there.

    `keys` are a study's, such as `effort="quick"`, or its `data`'s, such as `drop=["notes"]`.
    `cores=2` limits the run.
    """
    from layerlab import comparing

    return comparing.compare(table, target, folder, keys)


def load(model: PathLike) -> "Model":
    """Check and load a study's folder, for its winner, or a model's own."""
    from layerlab.predict.model import Model

    return Model(model)


def predict(model: PathLike, table: "PathLike | pd.DataFrame", **options: Any) -> "pd.DataFrame":
    """`load(model).predict(table, **options)`, for a single use."""
    return load(model).predict(table, **options)
