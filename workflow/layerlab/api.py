"""What Python programs call. Imports wait until then, so that `import layerlab` is instant."""

import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def predict(
    model: str | os.PathLike[str], table: "str | os.PathLike[str] | pd.DataFrame", **reading: Any
) -> "pd.DataFrame":
    """One line per row of `table`, in order: `predicted`, each class's probability, and `note`.

    `model` is a study's folder, for its winner, or a model's own.

    Classes that are numbers or truth values come as such. `note` is empty, unless the row lies far
    outside the training range.

    `reading` takes the config's keys for reading a file, such as `encoding="cp1252"`. The
    result's `attrs["notes"]` names lines that were passed over, and what training never saw.
    """
    from layerlab.predict.prediction import predictions

    return predictions(model, table, reading)
