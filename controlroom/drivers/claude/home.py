"""Where Claude Code keeps the user's settings and its own state."""

from collections.abc import Mapping
from pathlib import Path


def claude_home(env: Mapping[str, str]) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or Path(env.get("HOME") or Path.home()) / ".claude")
