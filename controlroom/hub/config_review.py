"""What has changed in controlroom.toml since the last `up`. Agents can edit that file too."""

import hashlib
import json
import re
from collections.abc import Iterator

lazy from controlroom.config import Config


def digest(config: Config) -> str:
    """The same for two configs only if they have the same settings."""
    return hashlib.sha256(ascii(sorted(_lines(config))).encode()).hexdigest()


def diff(before: Config, after: Config) -> str:
    """A line with `-` for each setting that went, and one with `+` for each that came."""
    old, new = set(_lines(before)), set(_lines(after))
    changes = [("-", line) for line in old - new] + [("+", line) for line in new - old]
    changes.sort(key=lambda change: (change[1][0], change[0] == "+"))
    return "\n".join(f"{sign} {key} = {value}" for sign, (key, value) in changes)


def _lines(config: Config) -> Iterator[tuple[str, str]]:
    return _settings([], config.model_dump(exclude_defaults=True))


def _settings(place: list[str], value: object) -> Iterator[tuple[str, str]]:
    """Each value under its whole key, so that a line says by itself whose setting it is."""
    if isinstance(value, dict) and value:
        for name, inner in value.items():
            key = name if re.fullmatch(r"[\w-]+", name) else json.dumps(name, ensure_ascii=False)
            yield from _settings([*place, key], inner)
    elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
        for number, inner in enumerate(value, 1):
            yield from _settings([*place, str(number)], inner)
    else:
        yield ".".join(place), json.dumps(value, ensure_ascii=False)
