"""Panes that tmux-agents has named and linked, and the frames in which its `tmux-ask` passes messages."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from controlroom.drivers.claude.rows import Body, Origin, Row, as_typed
from controlroom.drivers.ports import Feed
from controlroom.host import tmux
from controlroom.model.records import Message, Role, Status
from controlroom.model.text import one_line

_FIELDS = ("pane_id", "pane_tty", "pane_dead", "pane_pid", "pane_current_path", "pane_current_command")
_OPTIONS = ("@agent", "@agent_id", "@role", "@parent", "@peers", "@state", "@activity")
_STATES: dict[str, Status] = {"working": "working", "idle": "idle", "done": "idle", "needs_you": "waiting"}
_ROLES: dict[str, Role] = {"main": "main", "coordinator": "coordinator", "worker": "worker"}
_FRAME = re.compile(
    r"^\[(?P<kind>request|reply|notice) from (?P<sender>[\w.~-]+) to (?P<to>[\w.~-]+) via tmux-ask"
    r"(?: · (?P<id>m[0-9a-f]+))?\]\n(?P<body>.*?)\n\[end of (?P=kind) from (?P=sender) to (?P=to)\]",
    re.DOTALL | re.MULTILINE,
)
_ADVICE = re.compile(r"\n\n\((?:You are |[^\n]*\b(?:answer|reply)\b)(?:(?!\n\n).)*\)\s*\Z", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Listed:
    """One pane of a tmux server. Its `name` is empty unless tmux-agents gave it one."""

    pane: tmux.Pane
    terminal: str
    pid: int
    cwd: str
    command: str
    name: str
    id: str
    title: str  # its role, in any words
    parent: str
    peers: str
    state: str
    activity: str

    @property
    def role(self) -> Role:
        return _ROLES.get(self.title.lower(), "agent")

    @property
    def status(self) -> Status:
        return _STATES.get(self.state, "unknown")

    def among(self, links: str) -> bool:
        """Whether a list of links has this pane, by any of the three things that name it."""
        return bool({self.pane.id, self.id, self.name} & set(re.findall(r"[^\s,]+", links)))


def list_panes(socket: str) -> list[Listed]:
    """The live panes of a server. Blocks."""
    rows = tmux.list_panes(socket, *_FIELDS, *_OPTIONS)
    return [
        Listed(tmux.Pane(socket, id), tty, int(pid), *rest)
        for id, tty, dead, pid, *rest in rows
        if dead != "1"
    ]


def take_frames(feed: Feed, row: Row, resolve: Callable[[str], str]) -> Row:
    """Records the frames in a prompt as messages. Only what is left of it was typed by the user."""
    if row.type not in ("user", "attachment") or "via tmux-ask" not in row.text or row.is_compact_summary:
        return row
    text = as_typed(row.text)
    frames = list(_FRAME.finditer(text))
    for number, frame in enumerate(frames):
        id, body = f"tmux-ask:{frame['id'] or f'{row.uuid}:{number}'}", _ADVICE.sub("", frame["body"]).strip()
        if feed.port.get("message", id) is None:
            message = Message(
                id=id,
                time=row.at,
                sender=resolve(frame["sender"]),
                to=feed.agent.key,
                kind=frame["kind"],
                summary=one_line(body, 200),
                text=body,
                state="read",
                read_at=row.at,
            )
            feed.port.put(message)
    if not frames:
        return row
    typed = _FRAME.sub("", text).strip()
    changes = {} if typed else {"origin": Origin(kind="peer")}
    if row.attachment:
        return row.model_copy(
            update={"attachment": row.attachment.model_copy(update=changes | {"prompt": typed})}
        )
    return row.model_copy(update=changes | {"message": Body(content=typed)})
