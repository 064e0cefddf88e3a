"""Watching the Claude Code agents that already run: native teams, plain processes and tmux-agents."""
