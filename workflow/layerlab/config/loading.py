"""Read config files, and word their mistakes."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import Node

from layerlab import limits
from layerlab.config.schema import Config
from layerlab.errors import LayerlabError, suggest

Root = TypeVar("Root", bound=BaseModel)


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


def validate(root: type[Root], keys: Mapping[str, Any]) -> Root:
    try:
        return root.model_validate(keys)
    except ValidationError as invalid:
        problems: dict[str, list[str]] = {}
        for error in invalid.errors():
            problems.setdefault(_key_path(keys, error), []).append(_problem(root, error))
        lines = [f"  {path}: {' Or: '.join(words)}" for path, words in problems.items()]
        raise LayerlabError("\n".join(["The config has mistakes:", *lines])) from None


def _merged(base: Any, top: Any) -> Any:
    if not (isinstance(base, Mapping) and isinstance(top, Mapping)):
        return top
    return {**base, **{key: _merged(base.get(key), value) for key, value in top.items()}}


def _key_path(keys: Any, error: Any) -> str:
    """The error's place in the user's file, without the steps that Pydantic adds."""
    path = ""
    for step in error["loc"]:
        if isinstance(keys, Mapping) and (step in keys or error["type"] == "missing"):
            path, keys = f"{path}.{step}", keys.get(step)
        elif isinstance(keys, list) and isinstance(step, int):
            path, keys = f"{path}[{step}]", keys[step]
    return path.lstrip(".")


def _problem(root: type[BaseModel], error: Any) -> str:
    given = error["input"]
    match error["type"]:
        case "extra_forbidden":
            return f"unknown key. {suggest(error['loc'][-1], _keys_at(root, error['loc'][:-1]))}"
        case "missing":
            return "this key is required."
        case "literal_error":
            choices = re.findall(r"'([^']*)'", error["ctx"]["expected"])
            return f"{given!r} is not a choice. {suggest(given, choices)}"
        case "value_error":
            return f"{error['ctx']['error']}."
        case "model_type":
            return f"expected `key: value` lines here, not {given!r}."
    return f"{error['msg'].replace('Input should', 'must')} (got {given!r})."


def _keys_at(section: type[BaseModel], location: Sequence[str | int]) -> list[str]:
    steps = iter(location)
    for step in steps:
        if isinstance(step, str):
            section = section_in(section.model_fields[step].annotation) or section
            if step == "studies":
                next(steps)
            if step == "baselines":  # the steps that follow are its place and its kind
                break
    return list(section.model_fields)


def section_in(annotation: Any) -> type[BaseModel] | None:
    """The config section that a field holds, alone or in a list or mapping."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(section_in, get_args(annotation))), None)
