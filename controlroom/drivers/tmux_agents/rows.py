"""The rows of tmux-agents' panes: the links between all of them, and a row for each that has no other."""

from dataclasses import replace
from pathlib import Path

from controlroom.drivers.names import free_name
from controlroom.drivers.ports import Port
from controlroom.drivers.tmux_agents.panes import ListedPane
from controlroom.host import paths, tmux
from controlroom.host.processes import Process
from controlroom.model.records import HUB, USER, Agent

EVIDENCE = "tmux-agents"


class PaneRows:
    def __init__(self, port: Port) -> None:
        self._port = port
        self._rows: dict[tmux.Pane, str] = {}  # the agents that are known only by their pane's options
        self._keys: dict[str, str] = {}  # by the name in tmux-agents

    def key_of(self, name: str) -> str:
        """The key for a name in a frame. It is never that of the user, whatever the frame says."""
        return self._keys.get(name) or (f"{name}-2" if name in (USER, HUB) else name)

    def drop_row(self, pane: tmux.Pane) -> None:
        """Drops the row of a pane whose program now has one of its own."""
        if agent := self._port.room.agents.get(self._rows.pop(pane, "")):
            self._port.drop(agent)

    def add_name(self, name: str, key: str) -> None:
        self._keys[name] = key

    def drop_leftovers(self, unanswered: set[str]) -> None:
        """Drops the rows that an earlier hub made, except on the servers that did not answer."""
        mine = set(self._rows.values())
        for agent in list(self._port.room.agents.values()):
            if agent.pane_only and agent.key not in mine and agent.tmux not in unanswered:
                self._port.drop(agent)

    def sync(self, listed: list[ListedPane]) -> None:
        port = self._port
        mine = set(self._rows.values())
        others = {(a.tmux, a.pane): a for a in port.room.agents.values() if a.live and a.key not in mine}
        named: list[tuple[ListedPane, str]] = []
        for each in listed:
            if not each.name:
                continue
            if agent := others.get((each.pane.socket, each.pane.id)):
                self.drop_row(each.pane)
                named.append((each, agent.key))
            elif each.cwd and paths.belongs_to(port.project, Path(each.cwd)):
                named.append((each, self._put(each)))
        for pane in self._rows.keys() - {each.pane for each, _ in named}:
            self.drop_row(pane)
        self._keys = {each.name: key for each, key in named}
        for each, key in named:
            if not port.room.agents[key].is_member:
                parent = next((k for other, k in named if other.is_among(each.parent) and k != key), None)
                peers = [k for other, k in named if other.is_among(each.peers) and k != key]
                looped = parent and key in port.room.chain(parent)
                port.feed(key).update(parent=None if looped else parent, peers=peers, description=each.title)

    def _put(self, each: ListedPane) -> str:
        port = self._port
        name = free_name(port, each.name, self._rows.get(each.pane))
        if name != self._rows.get(each.pane):
            self.drop_row(each.pane)
        self._rows[each.pane] = name
        process = Process.find(each.pid)
        agent = port.room.agents.get(name) or Agent(name=name, origin="watched", pane_only=True)
        port.put(
            replace(
                agent,
                role=each.role,
                cli=each.command,
                cwd=each.cwd,
                tmux=each.pane.socket,
                pane=each.pane.id,
                pid=process.pid if process else None,
                pid_started=process.started if process else None,
            )
        )
        why = "needs you, in its pane" if each.status == "waiting" else ""
        port.feed(name).status(each.status, EVIDENCE, why)
        port.feed(name).update(activity=each.activity if each.status == "working" else "")
        return name
