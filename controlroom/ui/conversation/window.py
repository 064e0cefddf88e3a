"""The stretch of a conversation that a screen holds, which moves as the user reads."""

from collections.abc import Awaitable, Callable

from controlroom.api.conversations import Page, ReadConversation, Step

PAGE = 60
KEPT = 2000  # steps

Call = Callable[[ReadConversation], Awaitable[Page]]


class Window:
    """Call its coroutines one at a time. Each changes the window in one step, once its pages have come."""

    def __init__(self, call: Call, agent: str, subagent: str) -> None:
        self._call, self._agent, self._subagent = call, agent, subagent
        self.conversation: str | None = None  # None until the first page has come
        self.items: list[Step] = []  # the steps, less the results whose call is among them
        self.results: dict[str, Step] = {}  # by call
        self.older: str | None = None
        self.at_end = True
        self._newer = ""
        self._steps: list[Step] = []

    async def show_end(self) -> None:
        page = await self._read()
        while not page["steps"] and page["older"]:
            page = await self._read(before=page["older"]) | {"newer": page["newer"], "at_end": True}
        self._replace(page)

    async def show_from(self, place: str) -> None:
        self._replace(await self._read(after=place))

    async def load_older(self) -> None:
        page = await self._read(before=self.older)
        if page["conversation"] != self.conversation:
            await self.show_end()
            return
        self.older = page["older"]
        steps = page["steps"] + self._steps
        if len(steps) > KEPT:
            self._newer, self.at_end = steps[KEPT]["place"], False
            steps = [step for step in steps[:KEPT] if step["place"] != self._newer]
        self._hold(steps)

    async def load_newer(self, *, may_forget: bool) -> None:
        """The oldest steps make way only if the reader is far from them."""
        page = await self._read(after=self._newer)
        if page["conversation"] != self.conversation:
            await self.show_end()
            return
        self._newer, self.at_end = page["newer"], page["at_end"]
        steps = self._steps + page["steps"]
        if len(steps) > KEPT and may_forget:
            self.older = steps[-KEPT]["place"]
            steps = steps[next(at for at, step in enumerate(steps) if step["place"] == self.older) :]
        if page["steps"]:
            self._hold(steps)

    async def find(self, query: str, *, backwards: bool) -> Step | None:
        """The nearest step outside the window that holds a text. The window stays as it is."""
        place = self.older if backwards else None if self.at_end else self._newer
        while place is not None:
            request = self._request(before=place) if backwards else self._request(after=place)
            request.query, request.limit = query, 1
            page = await self._call(request)
            if page["steps"]:
                return page["steps"][-1 if backwards else 0]
            place = page["older"] if backwards else None if page["at_end"] else page["newer"]
        return None

    def index_of(self, step: Step) -> int | None:
        """The item that shows a step. That of a result is its call, once that is held."""
        for index, item in enumerate(self.items):
            if item["id"] == step["id"] or (step["call"] and item["call"] == step["call"]):
                return index
        return None

    def _replace(self, page: Page) -> None:
        self.conversation, self.at_end = page["conversation"], page["at_end"]
        self.older, self._newer = page["older"], page["newer"]
        self._hold(page["steps"])

    def _hold(self, steps: list[Step]) -> None:
        self._steps = steps
        calls = {step["call"] for step in steps if step["kind"] == "ran" and step["call"]}
        self.results = {
            step["call"]: step for step in steps if step["kind"] == "result" and step["call"] in calls
        }
        self.items = [step for step in steps if step["kind"] != "result" or step["call"] not in calls]

    async def _read(self, *, before: str | None = None, after: str | None = None) -> Page:
        return await self._call(self._request(before=before, after=after))

    def _request(self, *, before: str | None = None, after: str | None = None) -> ReadConversation:
        return ReadConversation(
            agent=self._agent, subagent=self._subagent, before=before, after=after, limit=PAGE
        )
