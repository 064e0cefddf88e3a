"""A terminal control room for a team of coding agents."""

__version__ = "0.2.0"
