"""OpenCode."""

import json
import secrets
from collections.abc import Mapping
from pathlib import Path

from controlroom.drivers.acp import settings
from controlroom.drivers.acp.dialect import Dialect, Start
from controlroom.drivers.base import Launch
from controlroom.drivers.survey import text_of
from controlroom.errors import Refused
from controlroom.host import paths

_CONFIG = "OPENCODE_CONFIG_CONTENT"  # it is merged over the user's files
_PASSWORD = "OPENCODE_SERVER_PASSWORD"  # without one, its port serves anybody on this machine
_NOT_FOR_MAIN = ("bash", "edit", "task")


def _start(launch: Launch, brief: str, is_main: bool) -> Start:
    config = settings.parse(launch.env.get(_CONFIG) or "{}")
    if config is None:
        raise Refused(f"{_CONFIG} is not a JSON object, so the brief cannot be added to it")
    paths.write_private(launch.folder / "brief.md", brief)
    config["instructions"] = [*settings.listed(config.get("instructions")), str(launch.folder / "brief.md")]
    args = list(launch.args)
    if "--model" in args[:-1]:  # `opencode acp` has no such flag
        at = args.index("--model")
        config["model"] = args[at + 1]
        del args[at : at + 2]
    if is_main:
        config["default_agent"] = "build"  # one of the user's own could have the tools back
        for table in (config, config.setdefault("agent", {}).setdefault("build", {})):
            table["permission"] = _without_tools(table.get("permission"))
    env = {_CONFIG: json.dumps(config), _PASSWORD: launch.env.get(_PASSWORD) or secrets.token_urlsafe()}
    return Start(["opencode", "acp", *args], env)


def _without_tools(theirs: object) -> dict[str, object]:
    """The last rule that matches wins."""
    rules = theirs if isinstance(theirs, dict) else {"*": theirs}
    kept = {tool: rule for tool, rule in rules.items() if rule and tool not in _NOT_FOR_MAIN}
    return kept | dict.fromkeys(_NOT_FOR_MAIN, "deny")


def _may_be_logged_in(folder: Path, env: Mapping[str, str]) -> bool:
    home = settings.home_of(env)
    data = Path(env.get("XDG_DATA_HOME") or home / ".local/share") / "opencode"
    places = (folder, Path(env.get("XDG_CONFIG_HOME") or home / ".config") / "opencode")
    configs = [text_of(place / name) for place in places for name in ("opencode.json", "opencode.jsonc")]
    has_provider = any('"provider"' in text for text in (*configs, env.get(_CONFIG, "")))
    has_key = any(name.endswith("_API_KEY") for name in env)
    return has_provider or has_key or "OPENCODE_CONFIG" in env or (data / "auth.json").exists()


DIALECT = Dialect(
    title="OpenCode",
    start=_start,
    login="Run `opencode auth login`. Until then it sends your code to a free hosted model",
    may_be_logged_in=_may_be_logged_in,
    tested="1.19.6",
    tool_prefix="controlroom_",
    unasked={"": "By default it asks for nothing inside the project; `permission` in opencode.json makes it"},
)
