"""Reviewing a task's change: its card, and the page that shows its diff."""
