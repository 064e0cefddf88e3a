"""Two ways to turn a request down, beside raising `Refused`."""

from controlroom.errors import Refused


class RefusedButKept(Refused):
    """Refuses a call and yet keeps its changes, such as a count of tries."""


class RefusedWithQuote(Refused):
    """A refusal that goes on to quote somebody's words, which the log leaves out."""

    def __init__(self, reason: str, quote: str) -> None:
        super().__init__(f"{reason}: {quote}")
        self.reason = reason
