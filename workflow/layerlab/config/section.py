"""What every section of the config shares: strict keys, and values as people type them."""

from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator


def _no_truth_value(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("write a number here, not true or false")
    return value


Count = Annotated[int, Field(ge=1), BeforeValidator(_no_truth_value)]


def listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


def choices(annotation: Any) -> list[str]:
    """The names that a field accepts."""
    inner = get_args(annotation)
    if get_origin(annotation) is Literal:
        return [name for name in inner if isinstance(name, str)]
    return [choice for one in inner for choice in choices(one)]


def _lowered(value: object, known: list[str]) -> object:
    if isinstance(value, list):
        return [_lowered(item, known) for item in value]
    return value.lower() if isinstance(value, str) and value.lower() in known else value


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        defer_build=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, keys: Any) -> Any:
        """Take names in any letter case, and a section with nothing in it as absent."""
        if not isinstance(keys, dict):
            return keys
        tidied = dict(keys)
        for key in keys.keys() & cls.model_fields.keys():
            field = cls.model_fields[key]
            if keys[key] is None and isinstance(field.default, Section):
                del tidied[key]
            elif known := choices(field.annotation):
                tidied[key] = _lowered(keys[key], known)
        return tidied


def swept(field: Any) -> Any:
    """The field again, taking one value or a list of them."""
    one = field.rebuild_annotation()
    several = Annotated[list[one], Field(min_length=1)]  # type: ignore[valid-type]
    accepted = BeforeValidator(listed, json_schema_input_type=one | several)
    return Annotated[several, accepted], Field(None, description=field.description)
