"""How deep and how wide should a dense network be, and is a network worth it?"""

from typing import TYPE_CHECKING, Any

from layerlab.errors import LayerlabError

if TYPE_CHECKING:
    from layerlab.model.prediction import predict

__all__ = ["LayerlabError", "predict"]


def __getattr__(name: str) -> Any:
    if name != "predict":
        raise AttributeError(name)
    from layerlab.model.prediction import predict  # slow, and most importers do not need it

    return predict
