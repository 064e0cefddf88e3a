"""Reading a CLI's own settings, which are never written."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from controlroom.drivers.survey import text_of

_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)


def parse(text: str) -> dict[str, Any] | None:
    """A JSON object that may have comments. None for anything else."""
    try:
        value = json.loads(_STRING_OR_COMMENT.sub(lambda found: found[1] or "", text))
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def read(file: Path) -> dict[str, Any]:
    return parse(text_of(file)) or {}


def setting(file: Path, dotted: str) -> object:
    value: object = read(file)
    for key in dotted.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def listed(value: object) -> list[str]:
    """A setting that is one text or a list of them."""
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]


def home_of(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME") or Path.home())


def has_env_file(folder: Path, own_folder: str, env: Mapping[str, str]) -> bool:
    """Whether there is a `.env` file in which the CLI could find a key. None is opened."""
    places = [folder, *folder.parents, home_of(env)]
    return any((place / name).is_file() for place in places for name in (".env", f"{own_folder}/.env"))
