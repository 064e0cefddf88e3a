"""The folder that `./` stands for in a rule about edits."""

import os
from pathlib import Path

from controlroom.model.grants import COMMITTING, OWN_FOLDER
from controlroom.model.records import Agent


def own_folder(agent: Agent) -> Path:
    return Path(os.path.realpath(agent.worktree or agent.cwd))


def parts_below(folder: Path, path: str) -> tuple[str, ...] | None:
    """Where a path really leads, as names below a folder. None if that is outside it."""
    if not os.path.isabs(path) or "\0" in path:
        return None
    real = Path(os.path.realpath(path))
    return real.relative_to(folder).parts if real.is_relative_to(folder) else None


def offers_for_an_edit(agent: Agent) -> list[list[str]]:
    """A task in a worktree ends with a commit, so allowing that now saves each worker a later prompt."""
    return [[OWN_FOLDER], [OWN_FOLDER, *COMMITTING]] if agent.worktree else [[OWN_FOLDER]]
