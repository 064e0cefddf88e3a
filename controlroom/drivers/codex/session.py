"""One connection to an agent's app-server: it follows the threads, and reports what they do."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from controlroom.drivers.base import pane_of
from controlroom.drivers.codex import brief, mail, prompts, rollout, rules, screen, threads
from controlroom.drivers.codex.conversation import Conversation
from controlroom.drivers.codex.notes import Notes
from controlroom.drivers.codex.prompts import Prompt
from controlroom.drivers.codex.rpc import Rejected, Server
from controlroom.drivers.codex.threads import ThreadState
from controlroom.drivers.codex.usage import RateLimits
from controlroom.drivers.codex.wire import Item, Request, Subscription, Thread, ThreadStatus, Turn, Usage
from controlroom.drivers.jsonrpc import Event
from controlroom.drivers.ports import Feed
from controlroom.errors import Refused
from controlroom.model.text import one_line

MISSED_TURNS = 20
TITLE_SECONDS = 2.0  # at most, from a thread's start until the pane's title names it
TITLE_POLL = 0.05
# Events of our own, which wait their turn among the server's.
_OPENED = "controlroom/opened"  # comes after the requests that were sent again
_CHECK_PANE = "controlroom/checkPane"
REQUEST = "request:"  # how the ref of a prompt begins


class PaneUnreadable(Refused):
    """tmux did not say which thread the pane shows."""


class Session:
    """Events are handled one at a time, in the order that they came."""

    def __init__(
        self, feed: Feed, server: Server, notes: Notes, on_thread: Callable[[Subscription], None]
    ) -> None:
        self.server = server
        self.sender = mail.MailSender(feed, server)
        self.own: ThreadState | None = None  # the thread that the pane is on
        self.tracks: dict[str, ThreadState] = {}
        self.prompts: dict[str, Prompt] = {}
        self.ready = False  # until then the agent stays `starting`
        self._feed, self._notes, self._on_thread = feed, notes, on_thread
        self._conversation = Conversation(feed)
        self._first: Subscription | None = None
        self._ignored: set[str] = set()
        self._caught_up: set[str] = set()  # items and turns that may also be among the events to come
        self._one_at_a_time = asyncio.Lock()

    async def open(self) -> None:
        """Takes up the threads that are loaded already. Their open requests are then sent again."""
        loaded = await self.server.list_all("thread/loaded/list")
        # Ids grow with time: the newest thread is the pane's, unless one was known and none is newer.
        known = self._feed.agent.session
        for id in sorted(loaded, key=lambda id: (id != known, id)):
            await self._discover(id, follow=id > self._notes.newest or id == known)
        self.server.add_event(Event(_OPENED, {}))
        self.server.add_event(Event(_CHECK_PANE, {}))

    async def follow_pane(self) -> None:
        """Makes the thread that the pane shows the agent's own. Refuses if tmux cannot say which that is.

        `/resume` of a thread that is still loaded has no event of its own.
        """
        async with self._one_at_a_time:
            await self._follow_pane()

    def publish(self) -> None:
        if self.own and self.ready:
            threads.publish(self._feed, self.own, [t for t in self.tracks.values() if t is not self.own])

    async def handle(self, event: Event) -> None:
        async with self._one_at_a_time:
            await self._handle(event)
            self.publish()

    async def _handle(self, event: Event) -> None:
        params = event.params
        id = params["thread"]["id"] if event.method == "thread/started" else params.get("threadId")
        if event.method == _OPENED:
            self._withdraw(lambda ref: ref.startswith(REQUEST) and ref not in self.prompts)
        elif event.method == _CHECK_PANE:
            with suppress(PaneUnreadable):  # it is checked again before any mail is sent
                await self._follow_pane()
        elif event.method == "account/rateLimits/updated":
            self._feed.windows(RateLimits.model_validate(params["rateLimits"]).windows())
        elif id in self.tracks:
            await self._update(self.tracks[id], event)
        elif id and event.method in ("thread/started", "thread/status/changed"):
            before = self.own
            await self._discover(id)
            if before and self.own is not before:
                await self._await_title(id)

    async def _follow_pane(self) -> None:
        left = [id for id, track in self.tracks.items() if track is not self.own and not track.is_subagent]
        shown = await self._thread_shown() if left else None
        for id in left:
            if shown and id.startswith(shown):
                await self._discover(id)

    async def _await_title(self, id: str) -> None:
        """The title lags behind a new thread, and would meanwhile lead back to the one that was left."""
        with suppress(TimeoutError):
            async with asyncio.timeout(TITLE_SECONDS):
                while not await self._pane_may_show(id):
                    await asyncio.sleep(TITLE_POLL)

    async def _pane_may_show(self, id: str) -> bool:
        """False only if the pane's title names another thread."""
        try:
            return id.startswith(await self._thread_shown() or "")
        except PaneUnreadable:
            return True

    async def _thread_shown(self) -> str | None:
        pane = pane_of(self._feed.agent)
        try:
            return await asyncio.to_thread(screen.thread_shown, pane) if pane else None
        except Refused as error:
            raise PaneUnreadable(f"its pane cannot be read ({error})") from None

    async def _update(self, track: ThreadState, event: Event) -> None:
        params, own = event.params, track is self.own
        if event.method.startswith("turn/") or event.method in ("item/started", "thread/tokenUsage/updated"):
            track.retry = ""
        match event.method:
            case "error" if params.get("willRetry"):
                track.retry = one_line(params["error"]["message"])
            case "item/agentMessage/delta" if own and params["itemId"] not in self._caught_up:
                self._conversation.delta(params["itemId"], params["delta"])
            case "item/started":
                item = Item.model_validate(params["item"])
                track.steps[item.id] = item
                if item.type == "userMessage" and track.turn:
                    track.turn = params["turnId"]  # a review starts under one id, and ends under this
                if own and item.id not in self._caught_up:
                    self._conversation.begun(item)
                    if item.type == "userMessage" and not mail.ids_of(item.client_id):
                        await self.sender.add_held(track)
                elif not own:  # the user has left this thread in the pane
                    self._feed.receipt(mail.ids_of(item.client_id), "read")
            case "item/completed":
                await self._finished(track, Item.model_validate(params["item"]))
            case "thread/status/changed":
                track.status = ThreadStatus.model_validate(params["status"])
                if track.status.type == "notLoaded" and not own:
                    del self.tracks[track.thread.id]
            case "turn/started":
                left = not own and not track.is_subagent
                if left and await self._pane_may_show(track.thread.id):  # the user went back to it
                    await self._discover(track.thread.id)
                track.turn, track.turns, track.expected = params["turn"]["id"], track.turns + 1, False
            case "thread/goal/cleared" | "thread/goal/updated" if not own and not track.is_subagent:
                # Where goals are on, one of these follows any client's resume, so perhaps the pane's.
                loop = asyncio.get_running_loop()
                for seconds in (TITLE_SECONDS / 10, TITLE_SECONDS):
                    loop.call_later(seconds, self.server.add_event, Event(_CHECK_PANE, {}))
            case "turn/completed":
                await self._ended(track, Turn.model_validate(params["turn"]))
            case "thread/tokenUsage/updated":
                before = track.usage.get("tokens_used")
                track.usage = Usage.model_validate(params["tokenUsage"]).fields()
                self._count_tokens(track, since=before)
                if own:
                    self.sender.look_for_read(track)
            case "thread/settings/updated" if own:
                self._feed.update(model=params["threadSettings"]["model"])
            case "serverRequest/resolved":
                ref = f"{REQUEST}{params['requestId']}"
                if self.prompts.pop(ref, None):
                    self._withdraw(lambda other: other == ref)
            case "item/autoApprovalReview/completed" if params["review"]["status"] == "approved":
                decision = self._feed.ask(prompts.reviewed(params["action"], params["reviewId"]))
                self._feed.withdraw(decision.id, "cli", "allow")
            case method if method in prompts.METHODS and event.id is not None:
                self._ask(track, Prompt(event.id, method, Request.model_validate(params)))

    async def _discover(self, id: str, *, follow: bool = True) -> None:
        """Subscribes to a thread. With `follow`, it becomes the agent's own unless it is a sub-agent."""
        if id in self._ignored:
            return
        try:
            thread = Thread.model_validate((await self.server.call("thread/read", threadId=id))["thread"])
        except Rejected:  # it was closed again
            return
        if thread.ephemeral:  # Codex's own errands, such as writing a title
            self._ignored.add(id)
        if thread.ephemeral or thread.status.type == "notLoaded":
            return
        follow = follow and not thread.parent_thread_id
        if follow and not thread.name:  # a new thread cannot be subscribed to until it has a name
            await self.server.call("thread/name/set", threadId=id, name=self._notes.title)
        track = self.tracks.setdefault(id, ThreadState(thread, thread.status))
        # Unlike thread/turns/list, this also has the steps that are under way.
        page = {"limit": MISSED_TURNS, "sortDirection": "desc", "itemsView": "full"}
        try:
            reply = await self.server.call(
                "thread/resume", threadId=id, excludeTurns=True, initialTurnsPage=page
            )
        except Rejected:
            if follow:
                raise
            return  # a new sub-agent has no record yet, and reports to every client anyway
        subscription = Subscription.model_validate(reply)
        recent = subscription.initial_turns_page.data[::-1]
        track.turns = len(recent)
        if recent and recent[-1].status == "inProgress" and subscription.thread.status.active:
            track.turn = recent[-1].id
            track.steps = {item.id: item for item in recent[-1].items if not item.completed_at_ms}
        if thread.path:
            track.usage = rollout.tail(Path(thread.path)).usage
        await self._count_commands(track)
        if follow:
            await self._keep_permissions(subscription)
            await self._follow(track, recent)
            self._on_thread(subscription)

    async def _keep_permissions(self, thread: Subscription) -> None:
        """A TUI that resumed was not told the agent's permissions, so its /new would drop them."""
        first = self._first = self._first or thread
        same = (first.sandbox, first.approval_policy) == (thread.sandbox, thread.approval_policy)
        if self._notes.permissions and not same and not thread.initial_turns_page.data:
            settings = {"sandboxPolicy": first.sandbox, "approvalPolicy": first.approval_policy}
            await self.server.call("thread/settings/update", threadId=thread.thread.id, **settings)

    async def _follow(self, track: ThreadState, recent: list[Turn]) -> None:
        feed, notes, id = self._feed, self._notes, track.thread.id
        if self.own is not None:
            self._conversation.cut_off()
            feed.note(f"{id}:{len(recent)}", "Another conversation was opened in its pane")
        self.own = track
        notes.rollout = track.thread.path or ""
        if feed.agent.session == id:  # what it used while no hub listened
            self._count_tokens(track, since=feed.agent.tokens_used)
            feed.update(**track.usage)
        else:
            feed.update(session=id, context_tokens=None, tokens_used=None)
            # What was said in an older conversation before it came to the room is not news.
            older = id < notes.newest
            ended = [turn.id for turn in recent if turn.id != track.turn and older]
            notes.turn = max(ended, default="")
            notes.item = ""
            notes.newest = max(id, notes.newest)
            notes.briefed = brief.UNKNOWN if older else ""
        for turn in recent:
            if turn.id > notes.turn:
                await self._catch_up(track, turn)
        await brief.bring_up_to_date(self.server, track.thread, notes)

    def _count_tokens(self, track: ThreadState, since: int | None) -> None:
        """Codex gives only a thread's running total."""
        self._feed.used(tokens=max(0, (track.usage.get("tokens_used") or 0) - (since or 0)))

    async def _catch_up(self, track: ThreadState, turn: Turn) -> None:
        if turn.error and track.thread.path:  # the reset of a usage limit is not in the turn
            self._feed.windows(rollout.windows(Path(track.thread.path)))
        ids = [item.id for item in turn.items]
        seen = ids.index(self._notes.item) + 1 if self._notes.item in ids else 0
        for item in turn.items[seen:]:
            self._conversation.begun(item, missed=True)
            if item.id not in track.steps:
                await self._finished(track, item, missed=True)
                self._caught_up.add(item.id)
        if turn.id != track.turn:
            await self._ended(track, turn, missed=True)
            self._caught_up.add(turn.id)

    async def _finished(self, track: ThreadState, item: Item, *, missed: bool = False) -> None:
        track.steps.pop(item.id, None)
        track.commands.discard(item.id)
        if item.kind == "started" and not missed:
            if item.agent_thread_id not in self.tracks:
                await self._discover(item.agent_thread_id)
            if child := self.tracks.get(item.agent_thread_id):
                child.expected = not child.turns
        if track is not self.own or item.id in self._caught_up:
            return
        self._conversation.finished(item, missed=missed)
        self._notes.item = item.id

    async def _ended(self, track: ThreadState, turn: Turn, *, missed: bool = False) -> None:
        await self._count_commands(track)
        if track.turn in (turn.id, None):
            track.turn, track.expected = None, False
            track.steps.clear()
        if track is self.own and turn.id not in self._caught_up:
            self.publish()
            self._conversation.ended(turn, missed=missed)
            self._notes.turn = turn.id
            if self.ready:
                await self.sender.settle(track, turn)

    async def _count_commands(self, track: ThreadState) -> None:
        with suppress(Rejected):
            running = await self.server.list_all("thread/backgroundTerminals/list", threadId=track.thread.id)
            track.commands = {each["itemId"] for each in running}

    async def interrupt(self) -> None:
        """Ends every turn under way or, with none, the commands that turns left running."""
        turns = {id: track.turn for id, track in self.tracks.items() if track.turn}
        for id, track in list(self.tracks.items()):
            with suppress(Rejected):  # it has ended by itself
                if id in turns:
                    await self.server.call("turn/interrupt", threadId=id, turnId=turns[id])
                elif track.commands and not turns:
                    await self.server.call("thread/backgroundTerminals/clean", threadId=id)

    def _ask(self, track: ThreadState, prompt: Prompt) -> None:
        ref = f"{REQUEST}{prompt.id}"
        self.prompts[ref] = prompt
        agent, item = self._feed.agent, self.step_of(prompt)
        via = track.label if track.is_subagent else None
        decision = replace(prompt.decision(item, agent.cwd), ref=ref, via=via)
        if decision.kind == "permission":
            decision = replace(decision, takes_rules=True, similar=rules.offers(agent, prompt, item))
        self._feed.ask(decision)

    def step_of(self, prompt: Prompt) -> Item | None:
        """The step that a request is about."""
        track = self.tracks.get(prompt.request.thread_id)
        return track.steps.get(prompt.request.item_id or "") if track else None

    def _withdraw(self, gone: Callable[[str], bool]) -> None:
        for decision in self._feed.prompts():
            if gone(decision.ref or ""):
                self._feed.withdraw(decision.id)
