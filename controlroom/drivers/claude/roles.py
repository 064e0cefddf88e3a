"""Running a definition in .claude/agents as one of the room's agents, with `--agent`."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from controlroom.drivers.claude.checks.definitions import Definition, read_all
from controlroom.drivers.claude.home import claude_home
from controlroom.drivers.claude.tools import OURS
from controlroom.drivers.survey import DefinedRole
from controlroom.errors import Refused

_LISTS = ("tools", "disallowedTools", "skills")
_NESTED = ("hooks", "mcpServers")
_ITEM = re.compile(r"[\w*][\w*:.-]*(?:\([^)]*\))?")


def defined_roles(project: Path) -> list[DefinedRole]:
    return [
        DefinedRole(each.name, _scalar(each.fields["description"]), each.path, ("--agent", each.name))
        for each in read_all(project / ".claude")
        if {"name", "description"} <= each.fields.keys()  # the CLI skips any other
    ]


def keeping_our_tools(args: list[str], cwd: Path, env: Mapping[str, str]) -> list[str]:
    """A definition's `tools` would shut ours out, so the CLI is handed a copy that lists them too."""
    words = [word for arg in args for word in arg.split("=", 1)]
    if "--agent" not in words[:-1] or "--agents" in words:
        return args
    name = words[words.index("--agent") + 1]
    homes = [*(folder / ".claude" for folder in (cwd, *cwd.parents)), claude_home(env)]
    definition = next((each for home in homes for each in read_all(home) if each.name == name), None)
    if definition is None or "tools" not in definition.fields:
        return args
    if {OURS, f"{OURS}__*", "*"} & set(_ITEM.findall(definition.fields["tools"])):
        return args
    return [*args, "--agents", json.dumps({name: _with_our_tools(definition)}, ensure_ascii=False)]


def _with_our_tools(definition: Definition) -> dict[str, object]:
    if any(key in definition.fields for key in _NESTED):
        raise Refused(f"Add {OURS} to `tools` in {definition.path}, or it cannot talk to its team")
    copy: dict[str, object] = {"prompt": definition.body.strip()}
    for key, value in definition.fields.items():
        if key in _LISTS:
            copy[key] = [*_ITEM.findall(value), *([OURS] if key == "tools" else [])]
        elif value.isdecimal() or value in ("true", "false"):
            copy[key] = json.loads(value)
        elif key != "name":
            copy[key] = _scalar(value)
    return copy


def _scalar(value: str) -> str:
    """A YAML string on one line, without its quotes or its block mark."""
    return " ".join(re.sub(r"^[|>][+-]?\s", "", value).strip("\"'").split())
