"""Saying what is in the way of a landing, and how to clear it."""

from controlroom.host.landing import Cause, Obstacle
from controlroom.rules.change_wording import some


def describe(obstacle: Obstacle, earlier_refusal: str = "") -> str:
    where = f" in {obstacle.folder}" if obstacle.folder else ""
    paths = some(obstacle.paths)
    # When git fails in the middle, the files that it had written are in the way of the next attempt.
    left = f". An attempt that failed may have left that ({earlier_refusal})" if earlier_refusal else ""
    match obstacle.cause:
        case Cause.EDITED:
            return f"it would overwrite the uncommitted edit to {paths}{where}. Commit or undo that{left}"
        case Cause.UNTRACKED:
            return f"it would overwrite {paths}{where}, which git does not track. Move that away{left}"
        case Cause.UNFINISHED:
            return f"a {obstacle.detail} is under way{where}. Finish or abort it"
        case Cause.LOCKED:
            return (
                f"git holds the lock {paths}. If no git is running, delete it, "
                "and look at `git status` for files that were left half updated"
            )
        case Cause.SHARED:
            return f"its target is checked out more than once, in {paths}. Leave it in one"
        case Cause.REFUSED:
            return obstacle.detail.removesuffix(".")
