"""The keys of a conversation, and keeping it live."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

from controlroom.api.agents import Interrupt
from controlroom.api.conversations import Step
from controlroom.api.files import FilesNamed
from controlroom.api.mail import Say
from controlroom.errors import Refused
from controlroom.ui import words
from controlroom.ui.conversation.document import ConversationDocument
from controlroom.ui.conversation.view import ConversationView
from controlroom.ui.conversation.window import PAGE, Window
from controlroom.ui.dialogs.asking import RequestPrompt
from controlroom.ui.dialogs.details import AgentDetails, agent_rows
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.room.state import RoomState
from controlroom.ui.toolkit.box import Box
from controlroom.ui.toolkit.context import ViewContext
from controlroom.ui.toolkit.dialog import DialogStack
from controlroom.ui.toolkit.keys import Hint, KeyRefused
from controlroom.ui.toolkit.lines import brief
from controlroom.ui.toolkit.long_view import Position
from controlroom.ui.toolkit.reading_page import DockedPrompt, ReadingPage
from controlroom.ui.toolkit.widget_page import WidgetPage

POLL_SECONDS = 0.3
LINGER_POLLS = 5  # for which finished prose stays in sight, until the CLI has written it down
_FIRST_DETAILS = ("Status", "Running", "Tasks", "Context", "Branch", "Program")


class ConversationPage(ReadingPage):
    place = "conversation"

    def __init__(
        self,
        ui: ViewContext,
        state: RoomState,
        hub: HubRequests,
        open_page: Callable[[WidgetPage], None],
        agent: str,
        started_by: Step | None = None,
    ) -> None:
        """With `started_by`, it shows the subagent of that call of the agent's."""
        self._state, self._hub, self._open_page = state, hub, open_page
        self._key, self._who = agent, words.who(state.room, agent)
        self._is_subagent = started_by is not None
        heading = f"{self._who} › {brief(started_by['text'], 60)}" if started_by else self._who
        self._window = Window(hub.call, agent, started_by["subagent"] if started_by else "")
        speaker = "subagent" if started_by else self._who
        folder = state.room.agents[agent].cwd if agent in state.room.agents else ""
        self._steps = ConversationDocument(ui, self._window, speaker, f"Conversation of {heading}", folder)
        self._view = ConversationView(ui, self._steps, self._details)
        super().__init__(ui, self._view)
        self._moving = asyncio.Lock()  # held while the window changes
        self._wanted = asyncio.Event()
        self._lingered = 0

    def on_mount(self) -> None:
        self.run_worker(self._follow())

    def agent(self) -> str:
        return self._key

    def named_files(self) -> FilesNamed:
        return FilesNamed(text=self._steps.text(self._view.cursor.item), agent=self._key)

    def hints(self) -> list[Hint]:
        agent, item = self._state.room.agents.get(self._key), self._view.cursor.item
        step = self._steps.step(item)
        useful = {
            "back": True,
            "write_to": not self._is_subagent,
            "open_subagent": bool(step and step["subagent"]),
            "next_match" if self._view.query else "search": True,
            "details": self._steps.folds(item),
            "cut_short": not self._is_subagent and agent is not None and agent.status == "working",
            "view": True,
            "copy": True,
            "page_keys": True,
            "agent_details": not self._is_subagent,
            "unfold_all": True,
        }
        hints = self.ui.hints(*(name for name in useful if useful[name]))
        enter = self.ui.keymap.key("details")
        return [(key, "unfold" if key == enter else label) for key, label in hints]

    def place_widgets(self, area: Box) -> None:
        if writing := self._being_written():
            self._steps.writing, self._lingered = writing, 0
        super().place_widgets(area)
        if self._needs_older() or self._needs_newer():
            self._wanted.set()

    def do_first(self) -> None:
        async def show_start() -> None:
            await self._change(lambda: self._window.show_from(""))
            self._view.go_to(0)

        self._view.go_to(0)
        if self._window.older:
            self._start(show_start)

    def do_last(self) -> None:
        async def show_end() -> None:
            await self._change(self._window.show_end)
            self._view.following = True

        self._view.following = self._window.at_end
        if not self._window.at_end:
            self._start(show_end)

    def do_details(self) -> None:
        item = self._view.cursor.item
        if not self._steps.folds(item):
            raise KeyRefused("Nothing is folded here. Put the cursor on a line with ▸")
        self._steps.toggle(item)
        self._view.go_to(item, above=min(self._view.rows_above(item), self._view.height // 3))

    def do_unfold_all(self) -> None:
        self._steps.toggle_all()

    def do_open_subagent(self) -> None:
        step = self._steps.step(self._view.cursor.item)
        if step is None or not step["subagent"]:
            raise KeyRefused("Put the cursor on a call that started a subagent")
        self._open_page(ConversationPage(self.ui, self._state, self._hub, self._open_page, self._key, step))

    def do_agent_details(self) -> None:
        AgentDetails(self.dialogs, self._state, self._key).open()

    def do_write_to(self) -> None:
        self._require_agent()
        _Letter(
            self.dialogs,
            self._hub,
            f"Tell {self._who}",
            lambda text: Say(text=text, to=self._key),
            done=f"On its way to {self._who}; it shows here once it has been read",
        ).open()
        self.do_last()

    def do_cut_short(self) -> None:
        self._require_agent()
        self._hub.ask(Interrupt(agent=self._key), done=f"Interrupted {self._who}")

    def do_search(self) -> None:
        _Search(self.dialogs, self._view, lambda: self._seek(backwards=True, from_here=True)).open()

    def do_next_match(self) -> None:
        self._seek(backwards=True)

    def do_previous_match(self) -> None:
        self._seek(backwards=False)

    def _require_agent(self) -> None:
        if self._is_subagent:
            raise KeyRefused(f"A subagent takes orders only from {self._who}. Go back to write to that")

    def _seek(self, *, backwards: bool, from_here: bool = False) -> None:
        query = self._view.query

        async def seek_outside() -> None:
            self.ui.tell("Searching…")
            found = await self._window.find(query, backwards=backwards)
            if query != self._view.query:
                return
            if found is None:
                raise Refused(
                    f"{query!r} is not in the conversation {'above' if backwards else 'below'} this"
                )
            await self._change(lambda: self._window.show_from(found["place"]))
            if self._window.older:
                await self._change(self._window.load_older)
            self._view.show_match_in(self._window.index_of(found) or 0)
            self.ui.flash = None

        if not query:
            raise KeyRefused(f"{self.ui.keymap.key('search')} starts a search")
        if not self._view.seek(backwards=backwards, from_here=from_here):
            self._start(seek_outside)

    def _start(self, jump: Callable[[], Awaitable[None]]) -> None:
        """Runs a jump in place of any that is under way."""

        async def run() -> None:
            try:
                await jump()
            except Refused as error:
                self.ui.complain(str(error))
            self.ui.redraw_soon()

        self.run_worker(run(), group="jump", exclusive=True)

    async def _follow(self) -> None:
        while True:
            self._wanted.clear()
            before = (self._view.state, self._steps.writing)
            try:
                await self._catch_up()
                self._view.state = ""
            except Refused as error:
                self._view.state = str(error)
                self.ui.redraw_soon()
                await asyncio.sleep(POLL_SECONDS)
            if before != (self._view.state, self._steps.writing):
                self.ui.redraw_soon()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wanted.wait(), POLL_SECONDS)

    async def _catch_up(self) -> None:
        window = self._window
        if window.conversation is None:
            await self._change(window.show_end)
        elif self._needs_older():
            await self._change(window.load_older)
        elif window.at_end or self._needs_newer():
            last_said = self._last_said()
            await self._change(lambda: window.load_newer(may_forget=self._view.top.item > 2 * PAGE))
            self._lingered += 1
            if self._last_said() is not last_said or self._lingered > LINGER_POLLS:
                self._steps.writing = self._being_written()

    async def _change(self, move: Callable[[], Awaitable[object]]) -> None:
        """Moves the window, and keeps the reader on the rows that they see."""
        window, view = self._window, self._view
        async with self._moving:
            items, before = window.items, (window.conversation, window.older, window.at_end)
            await move()
        if window.items is items and before == (window.conversation, window.older, window.at_end):
            return

        def moved(position: Position) -> Position:
            item = window.index_of(items[position.item]) if position.item < len(items) else len(window.items)
            return Position(0) if item is None else position._replace(item=item)

        view.cursor, view.top = moved(view.cursor), moved(view.top)
        if window.conversation != before[0]:
            self._steps.forget()
            view.following = True
        self.ui.redraw_soon()

    def _needs_older(self) -> bool:
        return self._window.older is not None and self._view.top.item < PAGE // 3

    def _needs_newer(self) -> bool:
        return not self._window.at_end and len(self._window.items) - self._view.top.item < PAGE

    def _last_said(self) -> Step | None:
        return next((step for step in reversed(self._window.items) if step["kind"] == "said"), None)

    def _being_written(self) -> str:
        agent = self._state.room.agents.get(self._key)
        if self._is_subagent or agent is None or not agent.live:
            return ""
        entries = reversed(self._state.streaming.values())
        return next((entry.text.rstrip() for entry in entries if entry.agent == self._key), "")

    def _details(self) -> Mapping[str, str | None]:
        agent = self._state.room.agents.get(self._key)
        if self._is_subagent:
            return {}
        if agent is None:
            return {"Status": "gone"}
        rows = agent_rows(self.ui, self._state.room, agent)
        return {label: rows[label] for label in _FIRST_DETAILS} | rows


class _Letter[Result](RequestPrompt[Result], DockedPrompt):
    """Leaves in sight what the user is answering."""


class _Search(DockedPrompt):
    """Marks the text as it is typed. Enter looks for it, through all that came before."""

    def __init__(self, dialogs: DialogStack, view: ConversationView, seek: Callable[[], None]) -> None:
        super().__init__(dialogs, "Search the whole conversation, upwards")
        self._view, self._seek = view, seek

    @property
    def holds_unsent_text(self) -> bool:
        return False

    def hints(self) -> list[Hint]:
        return [("enter", "find"), ("esc", "cancel")]

    def edited(self, text: str) -> None:
        super().edited(text)
        self._view.search(text.strip())

    def submit(self, text: str) -> None:
        self.close()
        self._seek()

    def do_back(self) -> None:
        self.edited("")
        self.close()
