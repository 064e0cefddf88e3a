"""Who makes a request."""

from dataclasses import dataclass

from controlroom.model.records import USER


@dataclass(frozen=True, slots=True)
class Caller:
    name: str | None  # USER, the key of one of the room's agents, or None for any other agent
    evidence: str = ""  # why it is not taken for the user

    @property
    def is_user(self) -> bool:
        return self.name == USER

    @property
    def key(self) -> str:
        """The name of a caller that an operation has already admitted."""
        assert self.name is not None
        return self.name
