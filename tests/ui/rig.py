"""The real app on a real hub in one process. The hub's rules are off, and what would act is only noted."""

import asyncio
import time
from contextlib import asynccontextmanager

from textual.events import Key, MouseDown, Paste

from controlroom.api.teams import OpenTeam
from controlroom.errors import Refused
from controlroom.hub.assembly import Hub
from controlroom.ui.app import ControlRoom
from controlroom.ui.room.link import Link
from controlroom.ui.toolkit.clock import Clock
from tests.harness.waiting import DEADLINE
from tests.ui.rooms import NOW

READS = (
    "history",
    "thread",
    "undelivered",
    "usage",
    "message_text",
    "open_team",
    "read_conversation",
    "list_commands",
    "find_files",
    "config_changes",
)
READS += ("task_results", "files_named", "read_file")


class NotingLink(Link):
    def __init__(self, project):
        super().__init__(project)
        self.acts = []
        self.results = {}  # by operation; a Refused is raised, and a future awaited
        self.seen = []

    async def call(self, request):
        op, args = request.wire()
        if op in READS and op not in self.results:
            return await super().call(request)
        (self.seen if op == "seen" else self.acts).append((op, args))
        if isinstance(result := self.results.get(op), Refused):
            raise result
        return await result if isinstance(result, asyncio.Future) else result


class StillClock(Clock):
    time, ahead = NOW, 0

    def now(self):
        return self.time

    def steady(self):
        return self.time + self.ahead


class Screen:
    def __init__(self, hub, app, pilot):
        self.hub, self.app, self.pilot, self.link = hub, app, pilot, app.room.link
        self.acts, self.results = self.link.acts, self.link.results
        self.composer = app.room.panels.chat.composer

    @property
    def dialogs(self):
        return list(self.app.pages.top.dialogs.open)

    def text(self):
        strips = self.app.screen._compositor.render_strips()
        return "".join(strip.text.rstrip() + "\n" for strip in strips)

    def sheet(self, name):
        """The text of one panel, or of the dialog."""
        return "\n".join("".join(text for text, _ in line) for line in self.app.pages.top.sheets[name].lines)

    def row(self, text):
        """The one row of the screen that holds a text."""
        (found,) = [row for row in self.text().splitlines() if text in row]
        return found

    def selected(self):
        rows = [row.partition("▌")[2] for row in self.text().splitlines() if "▌" in row]
        return "\n".join(row.partition("┃")[0] for row in rows)

    def later(self, seconds):
        self.app.ui.clock.time += seconds

    async def put(self, *records):
        for record in records:
            self.hub.store.put(record)
        await self.settle()

    async def settle(self):
        """Returns once the screen shows all that the hub has."""
        await asyncio.sleep(0)
        await self.link.call(OpenTeam(name=None))
        self.app.redraw()
        await self.pilot.pause(0)
        await asyncio.wait_for(self.app.screen.wait_for_refresh(), DEADLINE)

    async def press(self, *keys):
        for key in keys:
            self.app.post_message(Key(key, " " if key == "space" else key if len(key) == 1 else None))
        await self.handled()

    async def mouse(self, kind, x, y):
        self.app.post_message(kind(None, x, y, 0, 0, 1, False, False, False))
        await self.handled()

    async def click(self, text, times=1):
        """Clicks where a text stands lowest on the screen, and again on that spot."""
        y, row = [(y, row) for y, row in enumerate(self.text().splitlines()) if text in row][-1]
        for _ in range(times):
            await self.mouse(MouseDown, row.index(text), y)

    async def handled(self):
        done = asyncio.Event()
        self.app.call_later(done.set)
        await asyncio.wait_for(done.wait(), DEADLINE)
        await self.settle()

    async def type(self, text):
        self.app.post_message(Paste(text))
        await self.handled()

    async def shows(self, *texts):
        __tracebackhide__ = True
        deadline = time.monotonic() + DEADLINE
        while not all(text in self.text() for text in texts):
            assert time.monotonic() < deadline, f"{texts} not in:\n{self.text()}"
            await self.pilot.pause(0.01)

    async def command(self, words):
        await self.press("ctrl+p")
        await self.type(words)
        await self.press("enter")


@asynccontextmanager
async def open_screen(project, records, size=(140, 40), looked=1, **options):
    """`looked` is how many seconds the user has had the screen before them."""
    # `App.run` does this and `run_test` does not.
    asyncio.get_running_loop().set_task_factory(asyncio.eager_task_factory)
    hub = Hub(project)
    server = hub.server
    server.listen()
    server.ready.set()
    for record in records:
        hub.store.put(record)
    app = ControlRoom(NotingLink(project), clock=StillClock(), **options)
    app.console.size = size
    try:
        async with app.run_test(size=size) as pilot:
            screen = Screen(hub, app, pilot)
            await asyncio.wait_for(app.room.loaded.wait(), DEADLINE)
            while not app.ui.in_sight:
                await pilot.pause(0)
            await screen.settle()
            await screen.settle()  # the streams ask for their history once they have the room
            app.ui.clock.ahead = looked
            yield screen
    finally:
        server.close()
        hub.close()
