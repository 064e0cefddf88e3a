"""What a driver keeps in the journal, so that the next hub can take up where this one stopped."""

from controlroom.drivers.ports import Feed, Port
from controlroom.model.notes import Note

_CODEX = Note[str]("codex")


def rollout_of(port: Port, agent: str) -> str:
    """`Notes.rollout`, for whoever has no feed."""
    return port.recall(_CODEX.of(agent).of("rollout")) or ""


class _Store:
    def __init__(self, feed: Feed) -> None:
        self.port: Port = feed.port
        self.key = _CODEX.of(feed.agent.key)


class _Text:
    """A text that is journalled under the name of its attribute. It is empty until it is set."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, store: _Store, owner: type) -> str:
        return store.port.recall(store.key.of(self._name)) or ""

    def __set__(self, store: _Store, value: str) -> None:
        store.port.remember(store.key.of(self._name), value or None)


class Notes(_Store):
    """The notes of one agent. The names of these attributes are part of the journal's format."""

    folder = _Text()  # the agent's private folder, which holds the socket
    title = _Text()  # the name that its threads are given
    brief = _Text()
    theirs = _Text()  # the user's developer_instructions that were known at launch
    permissions = _Text()  # the arguments that set its permissions
    excluded = _Text()  # the instruction files that it must not load, one a line
    given = _Text()  # the instruction files that are part of the brief, one a line
    briefed = _Text()  # the brief that its thread holds; empty for a thread that has just begun
    home = _Text()  # Codex's folder, by the environment at launch
    rollout = _Text()  # its thread's file, which a wrapper script can put outside that folder
    newest = _Text()  # the id of the youngest thread that it has had
    turn = _Text()  # the id of the last turn that the room saw end
    item = _Text()  # the id of the last item that the room saw finish
