"""Showing the panes that tmux-agents has named and linked, and the messages that it passes."""
