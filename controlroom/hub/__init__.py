"""The one background process of a project, and the only writer of its state."""
