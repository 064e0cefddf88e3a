"""Finds what is silently wrong in a team's set-up, and writes the set-up in the first place."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from controlroom.config import Config
from controlroom.errors import Refused


def preflight(project: Path, config: Config, env: Mapping[str, str]) -> list[str]:
    """Notes to show once at `up`. Refuses if the room could not work."""
    path = env.get("PATH", "")
    if not shutil.which("tmux", path=path):
        raise Refused("tmux is not on PATH; install tmux 3.2 or later")
    notes = []
    for name, agent in (*config.agents.items(), *config.templates.items()):
        if agent.dir and not (project / Path(agent.dir).expanduser()).is_dir():
            raise Refused(f"The dir of {name}, {agent.dir}, does not exist")
        if agent.cli != "command" and not shutil.which(agent.cli, path=path):
            if getattr(agent, "role", "worker") != "worker":
                raise Refused(f"{agent.cli} is not on PATH, and {name} needs it")
            notes.append(f"{agent.cli} is not on PATH, so {name} cannot start")
    return notes
