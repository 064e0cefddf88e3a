"""The task graph."""

from collections.abc import Mapping, Sequence


def path_between(blocked_by: Mapping[str, Sequence[str]], start: str, goal: str) -> list[str] | None:
    """A chain of tasks from `start` to `goal` in which each waits for the next, if there is one."""
    came_from: dict[str, str | None] = {start: None}
    frontier = [start]
    for task in frontier:
        if task == goal:
            path = [task]
            while (before := came_from[path[-1]]) is not None:
                path.append(before)
            return path[::-1]
        for blocker in blocked_by.get(task, ()):
            if blocker not in came_from:
                came_from[blocker] = task
                frontier.append(blocker)
    return None
