"""Claude Code: reading what it leaves on disk and in its pane, and driving it from outside."""

TESTED_VERSION = "2.1.358"
