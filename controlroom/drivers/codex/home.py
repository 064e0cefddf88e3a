"""Where Codex keeps the user's settings and its own state."""

from collections.abc import Mapping
from pathlib import Path


def codex_home(env: Mapping[str, str]) -> Path:
    return Path(env.get("CODEX_HOME") or Path(env.get("HOME") or Path.home()) / ".codex")
