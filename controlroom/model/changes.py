"""Lets the type checker check the fields that a change to a record names."""

from typing import Protocol


class Changeable[**Fields, Kind](Protocol):
    """Any dataclass. A function that takes one with `Fields.kwargs` accepts only that dataclass's fields."""

    def __replace__(self, *args: Fields.args, **fields: Fields.kwargs) -> Kind: ...
