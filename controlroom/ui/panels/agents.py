"""Who reports to whom, and what each is doing."""

from __future__ import annotations

from rich.cells import cell_len

from controlroom.errors import Refused
from controlroom.model.records import Agent, Record, Task
from controlroom.ui import words
from controlroom.ui.dialogs import details
from controlroom.ui.dialogs.base import Confirm, Prompt, Reader
from controlroom.ui.dialogs.peek import Peek
from controlroom.ui.lines import Line, Span, brief, cell, fit, joined, wrap
from controlroom.ui.outside import pane_owner
from controlroom.ui.panels.base import Panel
from controlroom.ui.prose import diff
from controlroom.ui.view import Hint
lazy from controlroom.ui.desk import Desk

_ROLE_ORDER = {"main": 0, "coordinator": 1, "lead": 2}


class Agents(Panel):
    name = place = "agents"
    watches = frozenset({"agent", "task", "decision", "message", "info"})

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._branches: dict[str, str] = {}
        self._names: dict[str, str] = {}
        self._name_width = 0
        self._mixed = False  # whether the CLI tells agents apart
        self._doing: dict[str, tuple[bool, Task | None]] = {}  # whether it is done, and its task
        self._shape: object = None

    def update(self, changed: list[Record] | None) -> None:
        self._doing.clear()
        agents = self.room.agents
        shape = [(a.key, a.parent, a.role, a.cli) for a in agents.values()]
        if shape != self._shape:
            self._shape = shape
            self._branches = _tree(agents)
            self._mixed = len({agent.cli for agent in agents.values()}) > 1
            self._names = {key: words.who(self.room, key) for key in agents}
            self._name_width = max((cell_len(self._branches[k] + self._names[k]) for k in agents), default=0)
        shown = (agents[key] for key in self._branches)
        self.set_keys([a.key for a in shown if self.matches(a.key, a.status, a.cli, a.role)])

    def heading(self) -> list[Span]:
        memory = sum(agent.memory_mb or 0 for agent in self.room.agents.values() if agent.live)
        size = f"{memory / 1024:.1f} GB" if memory >= 1024 else f"{memory} MB" * bool(memory)
        return [
            ("Agents", ""),
            ("memory is short", "warn") if self.room.info.memory_short else (size, "muted"),
        ]

    def empty(self) -> str:
        return f"No agents. {self.desk.keymap.key('start_room')} starts the room, as `controlroom up` does."

    def agent(self) -> str:
        return self.current()

    def lines(self, key: str, width: int) -> list[Line]:
        agent = self.room.agents[key]
        done, task = self._state(agent)
        mark, role = ("✓", "good") if done else words.STATUS_MARKS[agent.status]
        branch = self._branches[key]
        name = cell(self._names[key], max(4, min(self._name_width, width // 3) - len(branch)))
        left: list[Span] = [(branch, "faint"), (f"{mark} ", role), (name, "bold" if agent.live else "muted")]
        if width >= (64 if self._mixed else 84):
            left.append((" " + cell(brief(agent.cli), 7), "muted"))
        detail = self._detail(agent, done, task)
        if width < 46 and agent.stops_at is not None:
            detail = detail[:1]  # cut short, a countdown would read as another number
        status = "stopping" if agent.stopping and agent.live else agent.status
        if width >= 40 or not detail or status not in ("idle", "working"):
            left.append((" " + cell(status, 8 if width >= 40 else 7), role))
        if width >= 46:
            left.append((f" {self.desk.clock.since(agent.since) if agent.since else '':>3} ", "muted"))
        left += [(" ", ""), *detail]
        used, used_role = words.context(agent)
        right: list[Span] = [(f" {used:>4}", used_role)]
        if width >= 56:
            right.append((f"{agent.memory_mb:>5} MB" if agent.memory_mb and agent.live else " " * 8, "muted"))
        if not any(text.strip() for text, _ in right):
            right = []
        return [(*fit(tuple(left), width - sum(len(text) for text, _ in right)), *right)]

    def hints(self) -> list[Hint]:
        agent = self.room.agents.get(self.selected or "")
        if agent is None:
            return self.keys_for("start_room", "teams")
        if not agent.live:
            return self.keys_for("resume", "details", "instruct")
        names = ["peek", "open_pane"] * bool(agent.pane) + ["instruct", "stop"]
        names += ["interrupt"] * (agent.status == "working") + ["diff"] * bool(agent.worktree)
        names += ["adopt"] * (agent.origin == "watched" and agent.role in ("agent", "lead"))
        return self.keys_for(*names, *["pin"] * (agent.role == "worker"), "details")

    def do_details(self) -> None:
        self.desk.open(details.AgentDetails(self.desk, self.current()))

    def do_peek(self) -> None:
        self.desk.open(Peek(self.desk, pane_owner(self.room, self.room.agents[self.current()]).key))

    def do_copy(self) -> None:
        self.desk.copy(self.current())

    def do_instruct(self) -> None:
        key = self.current(settled=True)
        name = self._names[key]
        prompt = Prompt(self.desk, f"Tell {name}", op="say", args=lambda text: {"text": text, "to": key})
        prompt.done = f"On its way to {name}; the Inbox shows its receipt"
        self.desk.open(prompt)

    def do_stop(self) -> None:
        agent = self._settled()
        name = self._names[agent.key]
        if not agent.live:
            raise Refused(f"{name} is not running")
        if (
            agent.status == "idle"
            and not agent.background
            and agent.role not in ("main", "coordinator", "lead", "agent")
        ):
            self.desk.call("stop", {"agent": agent.key}, done=f"{name} is shut down")
            return
        state = "has work in the background" if agent.background else f"is {agent.status}"
        self.desk.open(
            Confirm(
                self.desk,
                f"Shut {name} down?",
                f"{name} {state}. Whatever it is doing will stop; its conversation is kept.",
                lambda: self.desk.call(
                    "stop", {"agent": agent.key, "force": agent.status != "idle" or bool(agent.background)}
                ),
            )
        )

    def do_resume(self) -> None:
        self._ask("resume", "Resumed {}")

    def do_interrupt(self) -> None:
        self._ask("interrupt", "Interrupted {}")

    def do_compact(self) -> None:
        self._ask("compact", "Compacting {}")

    def do_chat_with(self) -> None:
        self._ask("choose_chat", "The chat now goes to {}")

    def do_pin(self) -> None:
        pinned = not self._settled().pinned
        self._ask("pin", "Pinned {}: it stays up when idle" if pinned else "Unpinned {}", pinned=pinned)

    def do_diff(self) -> None:
        key = self.current()
        reader = Reader(self.desk, f"Diff of {self._names[key]}")
        reader.load("diff", {"agent": key}, lambda text, w: diff(text, w) if text else wrap("No changes", w))

    def do_adopt(self) -> None:
        details.offer_adoption(self.desk, self._settled())

    def _settled(self) -> Agent:
        return self.room.agents[self.current(settled=True)]

    def _ask(self, op: str, done: str, **args: bool) -> None:
        key = self._settled().key
        self.desk.call(op, {"agent": key, **args}, done=done.format(self._names[key]))

    def _state(self, agent: Agent) -> tuple[bool, Task | None]:
        if agent.key not in self._doing:
            self._doing[agent.key] = (
                not agent.pinned and self.room.done(agent),
                self.desk.task_list.of_agent(agent.key),
            )
        return self._doing[agent.key]

    def _detail(self, agent: Agent, done: bool, task: Task | None) -> Line:
        parts: list[Span] = [("pinned", "accent")] * agent.pinned
        if agent.stops_at is not None and agent.live:
            parts.append((f"stops in {self.desk.clock.left(agent.stops_at - self.desk.clock.now())}", "warn"))
        elif done:
            parts.append(("ready to shut down", "good"))
        if task:
            state = "" if task.status == "in_progress" else f" {words.task_state(self.room, task)}"
            parts.append((words.task_ids([task.key]) + state, "accent" if not state else "muted"))
        if agent.error:
            parts.append((brief(agent.error), "bad"))
        parts.append(
            (brief(agent.activity if agent.status == "working" and agent.activity else agent.why), "muted")
        )
        if agent.background:
            parts.append((f"{agent.background} in background", "muted"))
        return joined(parts)


def _tree(agents: dict[str, Agent]) -> dict[str, str]:
    """Each agent's branch lines, in the order of the tree. The main agent stands beside the coordinator."""
    below: dict[str | None, list[str]] = {}
    for agent in sorted(agents.values(), key=lambda a: (a.origin == "watched", _ROLE_ORDER.get(a.role, 3))):
        rooted = agent.parent in agents and agent.role != "coordinator"
        below.setdefault(agent.parent if rooted else None, []).append(agent.key)
    branches: dict[str, str] = {}

    def add(key: str, branch: str, trunk: str) -> None:
        if key not in branches:
            branches[key] = branch
            for child in below.get(key, []):
                last = child == below[key][-1]
                add(child, trunk + ("╰ " if last else "├ "), trunk + ("  " if last else "│ "))

    for key in (*below.get(None, []), *agents):  # the second pass finds those whose parents form a circle
        add(key, "", "")
    return branches
