"""How deep and how wide should a dense network be, and is a network worth it?"""

from importlib import import_module

from layerlab.errors import LayerlabError
from layerlab.installation import SNAKEFILE

import_module("layerlab.predict")  # a folder's first import would take the function's name

from layerlab.api import compare, load, predict  # noqa: E402

__all__ = ["SNAKEFILE", "LayerlabError", "compare", "load", "predict"]
