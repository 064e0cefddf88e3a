"""Agents, tasks, messages, decisions and alerts as plain typed data. No I/O."""
