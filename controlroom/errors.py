"""The one error that people and agents are shown."""


class Refused(Exception):
    """Something cannot be done. The message is one plain line that names the cause."""
