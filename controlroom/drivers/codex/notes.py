"""What a driver keeps in the journal, so that the next hub can take up where this one stopped."""

from controlroom.drivers.ports import Feed


class Notes:
    folder: str  # the agent's private one, with the socket
    title: str
    brief: str
    theirs: str  # the user's developer_instructions that were known at launch
    permissions: str  # the arguments that set them
    excluded: str  # instruction files, one a line
    given: str  # those that are part of the brief
    briefed: str  # the brief that its thread holds; empty for one that has just begun
    home: str  # Codex's folder, by the environment at launch
    rollout: str  # its thread's file, which a wrapper script can put outside that folder
    newest: str  # the youngest thread that it has had
    turn: str  # the last that the room saw end
    item: str  # the last that the room saw finish

    def __init__(self, feed: Feed) -> None:
        self._port, self._prefix = feed.port, f"codex:{feed.agent.key}:"
        for name in Notes.__annotations__:
            setattr(self, name, self._port.recall(self._prefix + name) or "")

    def save(self, **values: str) -> None:
        for name, value in values.items():
            setattr(self, name, value)
            self._port.remember(self._prefix + name, value or None)
