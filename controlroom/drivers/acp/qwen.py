"""Qwen Code."""

from collections.abc import Mapping
from pathlib import Path

from controlroom.drivers.acp import settings
from controlroom.drivers.acp.dialect import Dialect, Start
from controlroom.drivers.base import Launch

_NOT_FOR_MAIN = "run_shell_command,monitor,write_file,edit,notebook_edit,agent"
_ASKING = 'To be asked, add args = ["--approval-mode", "default"]'


def _start(launch: Launch, brief: str, is_main: bool) -> Start:
    limits = [f"--exclude-tools={_NOT_FOR_MAIN}"] if is_main else []
    return Start(["qwen", "--acp", "--append-system-prompt", brief, *limits, *launch.args])


def _may_be_logged_in(folder: Path, env: Mapping[str, str]) -> bool:
    own = Path(env.get("QWEN_HOME") or settings.home_of(env) / ".qwen")
    chosen = settings.setting(own / "settings.json", "security.auth.selectedType")
    has_key = any(name.endswith("_API_KEY") for name in env)
    return bool(chosen) or has_key or settings.has_env_file(folder, ".qwen", env)


DIALECT = Dialect(
    title="Qwen Code",
    start=_start,
    login="Run `qwen` and sign in, or set OPENAI_API_KEY",
    may_be_logged_in=_may_be_logged_in,
    tested="0.35.1",
    hides_tools=True,
    unasked={
        "auto": f"It edits without asking, and a model approves its commands. {_ASKING}",
        "auto-edit": f"It edits without asking. {_ASKING}",
        "yolo": f"It asks for nothing. {_ASKING}",
    },
)
