"""The git worktrees that agents work in."""
