"""Who reports to whom, and what each is doing."""

from collections.abc import Callable
from functools import partial

from rich.cells import cell_len

from controlroom.api.agents import Compact, Diff, Interrupt, Pin, Resume, StartAgent, Stop
from controlroom.api.mail import ChooseChat, Say
from controlroom.errors import Refused
from controlroom.model import aging, trouble
from controlroom.model.records import Agent, Record, Task
from controlroom.model.usage import limit_on, moment
from controlroom.ui import words
from controlroom.ui.dialogs.asking import RequestPrompt
from controlroom.ui.panels.base import Panel
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.room.state import RoomState
from controlroom.ui.toolkit.dialog import DialogStack
from controlroom.ui.toolkit.keys import Hint
from controlroom.ui.toolkit.lines import Line, Span, brief, cell, fit, hanging, joined, wrap
from controlroom.ui.toolkit.picker import Choice, Picker
from controlroom.ui.toolkit.prose import diff
from controlroom.ui.toolkit.questions import Confirm, Reader
lazy from controlroom.ui.dialogs.starting import offer_adoption

_ROLE_ORDER = {"main": 0, "coordinator": 1, "lead": 2}


class Agents(Panel):
    name = place = "agents"
    watches = frozenset({"agent", "task", "decision", "message", "info", "account"})

    def __init__(
        self,
        dialogs: DialogStack,
        state: RoomState,
        hub: HubRequests,
        peek: Callable[[Agent], None],
        read: Callable[[Agent], None],
    ) -> None:
        super().__init__(dialogs, state, hub)
        self._peek, self._read = peek, read
        self._branches: dict[str, str] = {}
        self._names: dict[str, str] = {}
        self._name_width = 0
        self._mixed = False  # whether the CLI tells agents apart
        self._doing: dict[str, tuple[bool, Task | None]] = {}  # whether it is done, and its task
        self._shape: object = None
        self.fold = True
        self._folded = 0

    def update(self, changed: list[Record] | None) -> None:
        self._doing.clear()
        folding = self.fold and not self.query and not self.state.team
        old = aging.old_agents(self.room, self.ui.clock.now()) if folding else set()
        if self.active and self._folded:
            old.discard(self.selected or "")
        self._folded = len(old)
        agents = {key: agent for key, agent in self.room.agents.items() if key not in old}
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
        size = f"{memory / 1024:.1f} GB" if memory >= 1024 else f"{memory} MB"
        return [
            ("Agents", ""),
            ("memory is short", "bad") if self.room.info.memory_short else (size if memory else "", "muted"),
        ]

    def note(self) -> Line:
        if self._folded:
            return (
                (f"{self._folded} stopped earlier · ", "muted"),
                (self.ui.keymap.key("fold_agents"), "key"),
            )
        return super().note()

    def empty(self) -> str:
        return f"No agents. {self.ui.keymap.key('start_room')} starts the room, as `controlroom up` does."

    def agent(self) -> str:
        return self.current()

    def lines(self, key: str, width: int) -> list[Line]:
        agent = self.room.agents[key]
        done, task = self._progress(agent)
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
            left.append((f" {self.ui.clock.since(agent.since) if agent.since else '':>3} ", "muted"))
        left += [(" ", ""), *detail]
        used, used_role = words.context(agent)
        right: list[Span] = [(f" {used:>4}", used_role)]
        if width >= 56:
            right.append((f"{agent.memory_mb:>5} MB" if agent.memory_mb and agent.live else " " * 8, "muted"))
        if not any(text.strip() for text, _ in right):
            right = []
        row = (*fit(tuple(left), width - sum(len(text) for text, _ in right)), *right)
        return [row, *self._parting_words(agent, width)]

    def wants(self, width: int) -> int:
        stalled = [agent for agent in self.room.agents.values() if agent.troubles and agent.key in self.index]
        return super().wants(width) + sum(len(self._parting_words(agent, width)) for agent in stalled)

    def _parting_words(self, agent: Agent, width: int) -> list[Line]:
        """They are often a question, so they get lines of their own."""
        room_for = max(10, width - 6)
        said = trouble.parting_words(self.room, agent, limit=room_for)
        return hanging((("    ", ""),), wrap(said, room_for, "muted")[:3]) if said else []

    def hints(self) -> list[Hint]:
        agent = self.room.agents.get(self.selected or "")
        if agent is None:
            return self.ui.hints("start_room", "teams")
        if not agent.live:
            return self.ui.hints("resume", "details", "instruct")
        useful = {
            "peek": bool(agent.pane),
            "open_pane": bool(agent.pane),
            "instruct": True,
            "stop": True,
            "interrupt": agent.status == "working",
            "diff": bool(agent.worktree),
            "adopt": not agent.is_member and agent.role in ("agent", "lead"),
            "pin": agent.role == "worker",
            "details": True,
            "start_worker": self.room.info.up,
        }
        return self.ui.hints(*(name for name in useful if useful[name]))

    def do_details(self) -> None:
        self._read(self.room.agents[self.current()])

    def do_start_worker(self) -> None:
        def start(template: str) -> None:
            self.hub.ask(
                StartAgent(template=template),
                then=lambda agent: self.ui.tell(f"{agent['name']}: {agent.get('note', agent['status'])}"),
            )

        info = self.room.info
        choices = [
            Choice(template, partial(start, template), info.template_descriptions.get(template, ""))
            for template in info.templates
        ]
        Picker(self.dialogs, "Start a worker from", choices, none="The room has no templates").open()

    def do_fold_agents(self) -> None:
        self.fold = not self.fold
        self.update(None)
        if self.fold and not self._folded:
            self.ui.tell("Workers fold once they have been stopped for an hour")

    def do_peek(self) -> None:
        self._peek(self.room.agents[self.current()])

    def do_copy(self) -> None:
        self.ui.copy(self.current())

    def do_instruct(self) -> None:
        key, name = self._chosen()
        done = f"On its way to {name}; the Inbox shows its receipt and its answer"
        RequestPrompt(
            self.dialogs, self.hub, f"Tell {name}", lambda text: Say(text=text, to=key), done=done
        ).open()

    def do_stop(self) -> None:
        key, name = self._chosen()
        agent = self.room.agents[key]
        if not agent.live:
            raise Refused(f"{name} is not running")
        busy = agent.status != "idle" or bool(agent.background or agent.scheduled)
        if not busy and agent.role not in ("main", "coordinator", "lead", "agent"):
            self.hub.ask(Stop(agent=key), done=f"{name} is shut down")
            return
        state = f"is {agent.status}"
        if agent.background:
            state = "has work in the background"
        elif agent.scheduled:
            state += ", and has jobs scheduled"
        text = f"{name} {state}. Whatever it is doing will stop; its conversation is kept."
        Confirm(
            self.dialogs, f"Shut {name} down?", text, lambda: self.hub.ask(Stop(agent=key, force=busy))
        ).open()

    def do_resume(self) -> None:
        key, name = self._chosen()
        self.hub.ask(Resume(agent=key), done=f"Resumed {name}")

    def do_interrupt(self) -> None:
        key, name = self._chosen()
        self.hub.ask(Interrupt(agent=key), done=f"Interrupted {name}")

    def do_compact(self) -> None:
        key, name = self._chosen()
        self.hub.ask(Compact(agent=key), done=f"Compacting {name}")

    def do_chat_with(self) -> None:
        key, name = self._chosen()
        self.hub.ask(ChooseChat(agent=key), done=f"The chat now goes to {name}")

    def do_pin(self) -> None:
        key, name = self._chosen()
        pinned = not self.room.agents[key].pinned
        done = f"Pinned {name}: it stays up when idle" if pinned else f"Unpinned {name}"
        self.hub.ask(Pin(agent=key, pinned=pinned), done=done)

    def do_diff(self) -> None:
        key = self.current()
        reader = Reader(self.dialogs, f"Diff of {self._names[key]}")

        def show(text: str) -> None:
            reader.show(lambda width: diff(text, width) if text else wrap("No changes", width), text)

        reader.open()
        self.hub.ask(Diff(agent=key), then=show, failed=reader.fail)

    def do_adopt(self) -> None:
        offer_adoption(self.dialogs, self.state, self.hub, self.room.agents[self.current(settled=True)])

    def _chosen(self) -> tuple[str, str]:
        """The key and the name of the agent that a key may act on."""
        key = self.current(settled=True)
        return key, self._names[key]

    def _progress(self, agent: Agent) -> tuple[bool, Task | None]:
        if agent.key not in self._doing:
            done = not agent.pinned and self.room.done(agent)
            self._doing[agent.key] = (done, self.state.tasks.of_agent(agent.key))
        return self._doing[agent.key]

    def _detail(self, agent: Agent, done: bool, task: Task | None) -> Line:
        parts: list[Span] = [("pinned", "accent")] if agent.pinned else []
        if agent.stops_at is not None and agent.live:
            parts.append((f"stops in {self.ui.clock.left(agent.stops_at - self.ui.clock.now())}", "muted"))
        elif done:
            parts.append(("ready to shut down", "good"))
        if task:
            state = ""
            if task.status != "in_progress":
                state = f" {words.waits_for(self.room, task)}" if self.room.blocked(task) else " is next"
            parts.append((words.task_ids([task.key]) + state, "accent" if not state else "muted"))
        account = limit_on(self.room, agent)
        if account and account.limited_until and agent.error == "usage_limit":
            until = moment(account.limited_until, self.ui.clock.now())
            return joined([*parts, (f"until {until}", "other")])
        if agent.error:
            parts.append((brief(agent.error), "bad"))
        if label := trouble.label(agent):
            parts.append((label, "bad"))
        else:
            running = words.tool_call(agent.activity, agent.cwd) if agent.status == "working" else ""
            parts.append((brief(running or agent.why), "muted"))
        if agent.background:
            parts.append((f"{agent.background} in background", "muted"))
        if agent.scheduled:
            parts.append((f"{agent.scheduled} scheduled", "muted"))
        return joined(parts)


def _tree(agents: dict[str, Agent]) -> dict[str, str]:
    """Each agent's branch lines, in the order of the tree. The main agent stands beside the coordinator."""
    below: dict[str | None, list[str]] = {}
    for agent in sorted(agents.values(), key=lambda a: (not a.is_member, _ROLE_ORDER.get(a.role, 3))):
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
