"""Check keys against a section, and word their mistakes."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from layerlab.errors import LayerlabError, suggest

Root = TypeVar("Root", bound=BaseModel)


def validate(root: type[Root], keys: Mapping[str, Any]) -> Root:
    try:
        return root.model_validate(keys)
    except ValidationError as invalid:
        problems: dict[str, list[str]] = {}
        for error in invalid.errors():
            problems.setdefault(_key_path(keys, error), []).append(_problem(root, error))
        lines = [f"  {path}: {' Or: '.join(words)}" for path, words in problems.items()]
        raise LayerlabError("\n".join(["The config has mistakes:", *lines])) from None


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
