"""Codex CLI, driven through a private app-server while its ordinary TUI runs in the pane."""

TESTED_VERSION = "0.177.4"
