"""Changing one value in JSON text while every other character stays as the user wrote it."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

type Json = dict[str, Json] | list[Json] | str | float | bool | None
Place = tuple[str | int, ...]

_BETWEEN = re.compile(r"[\s,:]*")
_decode = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    key: str | int
    first: int  # where its key starts
    start: int
    end: int


def update(text: str, place: Place, change: Callable[[Json], object]) -> str:
    """The text with the value at a place changed. A missing key is added, and `change` gets None for it."""
    text = text if text.strip() else "{}\n"
    start = _skip(text, 0)
    for depth, key in enumerate(place):
        members = list(_members(text, start))
        # Of two equal keys, the last counts.
        member = next((each for each in reversed(members) if each.key == key), None)
        if member is None:
            return _add(text, start, members, place[depth:], change(None))
        start = member.start
    old, end = _decode(text, start)
    new = change(old)
    if new == old:
        return text
    one_line = "\n" not in text[start:end]
    return text[:start] + (_dump(new) if one_line else _dump_indented(new, text, start)) + text[end:]


def put(text: str, place: Place, value: object) -> str:
    return update(text, place, lambda _: value)


def remove(text: str, place: Place) -> str:
    """The text without the member at a place, which must exist."""
    start = _skip(text, 0)
    for key in place:
        outer, members = start, list(_members(text, start))
        index = max(index for index, each in enumerate(members) if each.key == key)
        start = members[index].start
    if len(members) == 1:
        return text[: outer + 1] + text[_skip(text, members[0].end) :]
    if index == 0:
        return text[: members[0].first] + text[members[1].first :]
    return text[: members[index - 1].end] + text[members[index].end :]


def dotted(place: Place) -> str:
    """A place as people write it: hooks.Stop[0].matcher."""
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in place).lstrip(".")


def _add(text: str, start: int, members: Sequence[_Member], place: Place, value: object) -> str:
    for key in reversed(place[1:]):
        value = {key: value}
    if not members:
        return text[:start] + _dump_indented({place[0]: value}, text, start) + text[_decode(text, start)[1] :]
    last = members[-1]
    if "\n" in text[start : members[0].first]:
        added = (
            f"\n{_indent_at(text, last.first)}{_dump(place[0])}: {_dump_indented(value, text, last.first)}"
        )
    else:
        added = f" {_dump(place[0])}: {_dump(value)}"
    return f"{text[: last.end]},{added}{text[last.end :]}"


def _members(text: str, start: int) -> Iterator[_Member]:
    position, index = _skip(text, start + 1), 0
    while text[position] not in "]}":
        key, after_key = _decode(text, position) if text[start] == "{" else (index, position)
        value = _skip(text, after_key)
        end = _decode(text, value)[1]
        yield _Member(key, position, value, end)
        position, index = _skip(text, end), index + 1


def _skip(text: str, position: int) -> int:
    found = _BETWEEN.match(text, position)
    return found.end() if found else position


def _dump(value: object, indent: str | int | None = None) -> str:
    """Text stays readable. Only half of a surrogate pair, which UTF-8 cannot hold, is escaped."""
    return json.dumps(value, ensure_ascii=False, indent=indent).encode(errors="backslashreplace").decode()


def _dump_indented(value: object, text: str, position: int) -> str:
    step = re.search(r"^[ \t]+(?=\S)", text, re.MULTILINE)
    dumped = _dump(value, step[0] if step else 2)
    return dumped.replace("\n", f"\n{_indent_at(text, position)}")


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip())]
