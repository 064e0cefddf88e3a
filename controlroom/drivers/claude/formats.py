"""The base of every model of Claude Code's files and payloads."""

from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

type ToolInput = dict[str, Any]  # as the model wrote it


class Format(BaseModel):
    """Takes each field in camelCase or snake_case, as the CLI uses both, and ignores unknown ones."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, frozen=True, defer_build=True)


class NotUnderstood(Exception):
    """Whole JSON that is not what we know. The message names the field."""

    def __init__(self, error: ValidationError) -> None:
        first = error.errors()[0]
        super().__init__(f"{'.'.join(map(str, first['loc']))}: {first['msg']}")


def is_torn(error: ValidationError) -> bool:
    return error.errors()[0]["type"] == "json_invalid"
