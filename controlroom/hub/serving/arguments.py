"""Checking a caller's arguments against a request's fields, and describing those fields to a model."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar, get_origin, get_type_hints

lazy from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from controlroom.api.request import Request
from controlroom.errors import Refused

TEXT_LIMIT = 1_000_000  # characters in any one argument


class Arguments:
    def __init__(self, kind: type[Request[object]]) -> None:
        self._kind = kind

    @cached_property
    def _types(self) -> dict[str, object]:
        hints = get_type_hints(self._kind)
        return {name: hint for name, hint in hints.items() if get_origin(hint) is not ClassVar}

    @cached_property
    def _model(self) -> type[BaseModel]:
        fields: dict[str, Any] = {
            name: (hint, getattr(self._kind, name, ...)) for name, hint in self._types.items()
        }
        config = ConfigDict(
            extra="forbid", coerce_numbers_to_str=True, str_max_length=TEXT_LIMIT, allow_inf_nan=False
        )
        return create_model(self._kind.OP, __config__=config, **fields)

    def schema(self) -> dict[str, object]:
        schema = self._model.model_json_schema()
        for part in (schema, *schema["properties"].values()):
            part.pop("title", None)
            part.pop("maxLength", None)
        return schema

    def signature(self) -> str:
        names = [f"{name}?" if hasattr(self._kind, name) else name for name in self._types]
        return f"{self._kind.OP}({', '.join(names)})"

    def parse(self, given: Mapping[str, object]) -> Request[object]:
        nothing_to_check = not given and all(hasattr(self._kind, name) for name in self._types)
        if nothing_to_check or not self._kind.CHECKED:
            return self._kind(**given)
        try:
            return self._kind(**dict(self._model.model_validate(given)))
        except ValidationError as error:
            first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        if first["type"] == "string_too_long":
            raise Refused(f"`{place}` is over {TEXT_LIMIT:,} characters. Use a file, and give its path")
        raise Refused(f"`{place}`: {first['msg']}. The call is {self.signature()}")
