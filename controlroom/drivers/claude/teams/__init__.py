"""Watching the Claude Code agents that already run: native teams and plain processes."""
