"""The user's own settings, which hold for all projects. The screen reads them, so this needs no pydantic."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
lazy import tomllib

from controlroom.errors import Refused


@dataclass(frozen=True)
class UserConfig:
    hosts: list[str] = field(default_factory=list)  # names from the user's ssh config
    theme: str = "dark"
    notify: str | None = None
    keys: dict[str, str] = field(default_factory=dict)


def location(env: Mapping[str, str] = os.environ) -> Path:
    home = Path(env.get("HOME") or Path.home())
    return Path(env.get("XDG_CONFIG_HOME") or home / ".config") / "controlroom" / "config.toml"


def load(env: Mapping[str, str] = os.environ) -> UserConfig:
    path = location(env)
    try:
        text = path.read_text(encoding="utf-8-sig")
        data = tomllib.loads(text)
    except FileNotFoundError:
        return UserConfig()
    except (OSError, ValueError) as error:
        raise Refused(f"{path}: {error}") from None
    for key, value in data.items():
        if problem := _problem(key, value):
            raise Refused(f"{path}: {problem}")
    if "hosts" in data:
        data["hosts"] = list(dict.fromkeys(data["hosts"]))
    return UserConfig(**data)


def _problem(key: str, value: object) -> str | None:
    match key:
        case "hosts":
            fits = isinstance(value, list) and all(map(_is_word, value))
            wanted = 'a list of names from your ssh config, as in ["devbox"]'
        case "theme":
            fits, wanted = value in ("dark", "light"), '"dark" or "light"'
        case "notify":
            fits, wanted = isinstance(value, str), "a command, in quotes"
        case "keys":
            fits = isinstance(value, dict) and all(isinstance(keys, str) for keys in value.values())
            wanted = 'a table of keys, as in [keys] and zoom = "Z"'
        case _:
            return f"unknown key {key}; use one of hosts, theme, notify, keys"
    return None if fits else f"{key}: should be {wanted}"


def _is_word(value: object) -> bool:
    return isinstance(value, str) and value != "" and value.isprintable()
