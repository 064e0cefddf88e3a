"""Typed keys for the small values that are journalled beside the records."""


class Note[Value](str):
    """The key of one JSON value, with that value's type: `PORT = Note[int]("port")`.

    Keys and the shapes of their values are part of the journal's format.
    """

    __slots__ = ()
    holds: Value  # never set: it makes the type checker demand exactly this type

    def of(self, subject: str) -> Note[Value]:
        """The key of this note for one agent, task or file."""
        return Note(f"{self}:{subject}")
