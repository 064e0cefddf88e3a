"""The settings that Claude Code reads when it starts in a folder, in the order in which they win."""

import json
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NoReturn

from controlroom.drivers.claude.home import claude_home
from controlroom.errors import Refused
from controlroom.host import edits, paths
from controlroom.host.jsontext import Json

Scope = Literal["shell", "user", "project", "local", "--settings", "managed"]
MANAGED_DIR = Path(
    "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
)


@dataclass(frozen=True, slots=True)
class Layer:
    """One source of settings."""

    scope: Scope
    path: Path | None  # None for the shell, and for JSON on the command line
    data: dict[str, Json] = field(default_factory=dict)
    unreadable: str | None = None  # why it holds no data
    is_utf8: bool = True  # the CLI also reads UTF-16

    @property
    def label(self) -> str:
        return {"shell": "the shell", "--settings": "--settings"}.get(self.scope, f"{self.scope} settings")

    def get(self, *keys: str) -> Json:
        value: Json = self.data
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value


def layers_for(folder: Path, args: Sequence[str], env: Mapping[str, str]) -> list[Layer]:
    """Weakest first. Shared settings come from the folder alone, local ones also from its repository."""
    user = claude_home(env) / "settings.json"
    shared = folder / ".claude/settings.json"
    files: list[tuple[Scope, Path]] = [("user", user)]
    if shared != user:
        files.append(("project", shared))
    for place in dict.fromkeys([folder, paths.main_checkout(folder) or folder]):
        files.append(("local", place / ".claude/settings.local.json"))
    sources = option(args, "--setting-sources")
    layers = [shell_layer(env)]
    layers += [_read(scope, path) for scope, path in files if sources is None or scope in sources]
    if given := option(args, "--settings"):
        inline = given.lstrip().startswith("{")
        layers.append(_parse("--settings", None, given) if inline else _read("--settings", folder / given))
    managed = [MANAGED_DIR / "managed-settings.json", *sorted(MANAGED_DIR.glob("managed-settings.d/*.json"))]
    return layers + [_read("managed", path) for path in managed]


def shell_layer(env: Mapping[str, str]) -> Layer:
    return Layer("shell", None, {"env": dict(env)})


def decide(layers: Sequence[Layer], *keys: str) -> tuple[Json, Layer | None]:
    """The value of a setting, and the layer that has the last word on it."""
    for layer in reversed(layers):
        value = layer.get(*keys)
        if value is not None:
            return value, layer
    return None, None


def value_of(name: str, folder: Path, args: Sequence[str], env: Mapping[str, str]) -> Json:
    """The value that a setting has for a CLI that starts in this way, or None."""
    return decide(layers_for(folder, args, env), name)[0]


def option(args: Sequence[str], name: str) -> str | None:
    """The last value that a command line gives to an option."""
    value = None
    for index, arg in enumerate(args):
        if arg.startswith(f"{name}="):
            value = arg.removeprefix(f"{name}=")
        elif arg == name and index + 1 < len(args):
            value = args[index + 1]
    return value


def _read(scope: Scope, path: Path) -> Layer:
    try:
        text = edits.read(path)
    except edits.NotUtf8:
        layer = _parse(scope, path, path.read_text(encoding="utf-8-sig", errors="replace"))
        return Layer(scope, path, layer.data, layer.unreadable, is_utf8=False)
    except Refused as error:
        return Layer(scope, path, unreadable=str(error).removeprefix(f"{path}: "))
    if text is None and scope == "--settings":
        return Layer(scope, path, unreadable="no such file")
    return _parse(scope, path, text or "")


def _parse(scope: Scope, path: Path | None, text: str) -> Layer:
    def no_constant(word: str) -> NoReturn:
        strings_blanked = re.sub(r'"(?:\\.|[^"\\])*"', lambda found: " " * len(found[0]), text)
        raise json.JSONDecodeError(f"JSON has no {word}", text, strings_blanked.find(word))

    try:
        data = json.loads(text, parse_constant=no_constant) if text.strip() else {}
    except json.JSONDecodeError as error:
        return Layer(scope, path, unreadable=f"line {error.lineno}, column {error.colno}: {_cause(error)}")
    except ValueError, RecursionError:
        return Layer(scope, path, unreadable="a value is too large or too deeply nested")
    if not isinstance(data, dict):
        return Layer(scope, path, unreadable="line 1, column 1: the file must hold one object, in { }")
    return Layer(scope, path, data)


def _cause(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos :]
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments"
    if re.match(r",\s*[]}]", rest):
        return "JSON allows no comma after the last item"
    if rest.startswith(tuple("'“”‘’")):
        return 'JSON needs plain double quotes (")'
    return error.msg.removesuffix(" at")
