"""Checking a caller's arguments against a request's fields, and describing those fields to a model."""

import json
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
        """As short as it can be, since a model is sent it with every request. `parse` has the last word."""
        schema = self._model.model_json_schema()
        del schema["title"], schema["additionalProperties"]
        schema["properties"] = {name: _bare(field) for name, field in schema["properties"].items()}
        return schema

    def typed_signature(self) -> str:
        """For a model that is shown no schema, and calls the tool from JavaScript."""
        fields = [
            f"{name}{'?' if hasattr(self._kind, name) else ''}{_annotation(_bare(field))}"
            for name, field in self._model.model_json_schema()["properties"].items()
        ]
        return f"{self._kind.OP}({{{', '.join(fields)}}})"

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


def _bare(field: Mapping[str, Any]) -> dict[str, Any]:
    """A field's schema without its title, its length limit, an empty default or the choice of null."""
    kinds = [kind for kind in field.get("anyOf", ()) if kind != {"type": "null"}]
    if len(kinds) == 1:
        return _bare(kinds[0])
    bare = {key: value for key, value in field.items() if value and key not in ("title", "maxLength")}
    if "items" in bare:
        bare["items"] = _bare(bare["items"])
    return bare


def _annotation(field: Mapping[str, Any]) -> str:
    """A string, which most fields are, goes without."""
    if "enum" in field:
        return ": " + "|".join(map(json.dumps, field["enum"]))
    if field["type"] == "array":
        return f": {field['items']['type']}[]"
    return "" if field["type"] == "string" else f": {field['type']}"
