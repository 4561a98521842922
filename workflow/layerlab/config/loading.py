"""Read config files."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import Node

from layerlab import limits
from layerlab.config.mistakes import validate
from layerlab.config.schema import Config
from layerlab.errors import LayerlabError


def read_yaml(path: Path) -> dict[str, Any]:
    """Read YAML 1.2, in which `1e-3` is a number and a repeated key is an error."""
    try:
        yaml = YAML(typ="safe", pure=True)
        if root := yaml.compose(path):
            _check_aliases(root, path)
        keys = root and yaml.constructor.construct_document(root)
    except DuplicateKeyError as error:
        key = str(error.problem).split(" with value")[0].removeprefix("found ")
        raise LayerlabError(
            f"{path}, line {error.problem_mark.line + 1}: {key}. Keep one of the two."
        ) from None
    except YAMLError as error:
        raise LayerlabError(
            f"{path} cannot be read as YAML: {error}\nCheck that line's indentation and quotes."
        ) from None
    except (OSError, ValueError, RecursionError) as error:
        raise LayerlabError(f"{path} cannot be read as YAML: {error}") from None
    if not isinstance(keys, dict):
        raise LayerlabError(f"{path} must hold keys, starting with `studies:`.")
    return keys


def _check_aliases(root: Node, path: Path) -> None:
    """Aliases of aliases multiply, so count the values before anything copies them."""

    @cache
    def size(node: Node) -> int:
        inner = [] if isinstance(node.value, str) else node.value
        total = 1 + sum(
            size(one) for item in inner for one in (item if isinstance(item, tuple) else [item])
        )
        if total > limits.CONFIG_VALUES:
            raise LayerlabError(
                f"{path}, line {node.start_mark.line + 1}: with its aliases written out, this has "
                f"over {limits.CONFIG_VALUES:,} values. Use fewer aliases of aliases."
            )
        return total

    size(root)


def load_config(paths: Sequence[Path], overrides: Mapping[str, Any] | None = None) -> Config:
    """Merge files in order, then the overrides, and validate the result."""
    keys: Any = {}
    for layer in [*map(read_yaml, paths), overrides or {}]:
        keys = _merged(keys, layer)
    return validate(Config, keys)


def _merged(base: Any, top: Any) -> Any:
    if not (isinstance(base, Mapping) and isinstance(top, Mapping)):
        return top
    return {**base, **{key: _merged(base.get(key), value) for key, value in top.items()}}
