"""Following one Claude Code process, whoever started it, with our hooks or without."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from controlroom.api.conversations import SlashCommand
from controlroom.drivers.base import Answer, Driver, Hook, HookReply, NotNow
from controlroom.drivers.claude import (
    TESTED_VERSION,
    events,
    guards,
    jobs,
    outage,
    registry,
    subagent_tokens,
    transcript,
)
from controlroom.drivers.claude.conversation import Conversation
from controlroom.drivers.claude.delivery import Delivery
from controlroom.drivers.claude.dialogs import Dialogs
from controlroom.drivers.claude.events import Event
from controlroom.drivers.claude.formats import NotUnderstood
from controlroom.drivers.claude.home import claude_home
from controlroom.drivers.claude.interrupt import interrupt, take_back_prompt
from controlroom.drivers.claude.notes import PROGRESS, Progress
from controlroom.drivers.claude.prompts import Prompts
from controlroom.drivers.claude.retries import Retries
from controlroom.drivers.claude.rows import Row
from controlroom.drivers.claude.status import Reading, status_of
from controlroom.drivers.claude.tools import TAKE_PASTES
from controlroom.drivers.claude.transcript import Transcript
from controlroom.drivers.claude.usage import NOT_NEEDED, is_needless_continuation
from controlroom.drivers.ports import Feed
from controlroom.errors import Refused
from controlroom.model.mail import Parcel
from controlroom.model.records import Alert, Decision
from controlroom.model.states import Ability

HEARD_EVERY = 1.0  # seconds between updates of `heard_at` and `wrote_at`, each of which reaches every screen
CALL_LOOKS, CALL_LOOK_EVERY = 20, 0.25  # for a tool call that the CLI has yet to write down
END_SECONDS = 3  # for which the end of a turn is awaited once the CLI is idle


class ClaudeObserver(Driver):
    """Needs the agent's `pid`, and its `tmux` and `pane` for typing. Call `attach` to begin."""

    can: Sequence[Ability] = ("deliver", "interrupt", "compact", "stop")
    how_to_fetch = "the read_messages tool"
    recent_rows = transcript.RECENT_ROWS  # how far back a transcript is read at first

    def __init__(self, feed: Feed) -> None:
        super().__init__(feed)
        self.home = claude_home(feed.port.env)
        self.pid = feed.agent.pid  # of the CLI itself
        self.session: registry.Session | None = None
        self.transcript: Transcript | None = None
        self.prompts = Prompts(feed)
        self.delivery = Delivery(feed, self.prompts, self.how_to_fetch, lambda: self.home)
        self.dialogs = Dialogs(self)
        self._retries = Retries(feed, self.delivery, self.report)
        self._mail_search = outage.MailSearch(feed)
        self._durable_jobs: int | None = None  # as counted after its last turn
        self._saved: Progress = feed.port.recall(PROGRESS.of(feed.agent.key)) or {}
        self.conversation = Conversation(feed, self._saved)
        self.guards = guards.Guards(feed, self.home, self._saved.get("subagents", []))
        self.live_since: float = self._saved.get("live_since", time.time())  # rows before this are history
        self._unwatch: dict[str, Callable[[], None]] = {}
        self._closed = self._registry_unreadable = False

    async def attach(self) -> None:
        self.prompts.orphan()
        self._watch("registry", registry.folder(self.home), self._registry_changed)
        path = self._saved.get("path")
        if path and Path(path).stem == self.feed.agent.session:
            self.follow(Path(path))
        self.refresh()

    def move_home(self, home: Path) -> None:
        """Looks for the CLI's files in another folder from now on."""
        self.home = self.guards.home = home
        self._watch("registry", registry.folder(home), self._registry_changed)

    def start_afresh(self) -> None:
        """Forgets what was under way, for a new process."""
        self._saved = {}
        self.conversation = Conversation(self.feed, {})
        self.live_since = time.time()

    def follow(self, path: Path) -> None:
        """Reads this transcript from now on. Call it for a process that has no registry file."""
        self.read_transcript()
        if self.transcript and self.transcript.path == path:
            return
        self._count_subagents()
        subagent_tokens.begin(self.feed, path)
        self.transcript = Transcript(path)
        if self._saved.get("path") == str(path):
            self.transcript.offset = self._saved["offset"]
        else:
            self.transcript.skip_to_recent(self.recent_rows)
            if not self.feed.agent.is_supervised:  # a sum over part of a transcript would be a guess
                self.feed.update(
                    tokens_used=None if self.transcript.offset else self.feed.agent.tokens_used or 0
                )
        self._watch("transcript", path.parent, self._transcripts_changed)
        self.read_transcript()

    def refresh(self) -> None:
        """Reads what is new in the registry and the transcript, and reports the status."""
        if self._closed:
            return
        self._read_registry()
        self.read_transcript()
        self.report()

    def read_transcript(self) -> None:
        if self.transcript is None:
            return
        if self.transcript.found_again(self.home):
            self._watch("transcript", self.transcript.path.parent, self._transcripts_changed)
        for row in map(self.prepare, self.transcript.read()):
            past = row.at < self.live_since
            self.conversation.read(row, past=past, show=not past or not self.feed.agent.is_supervised)
            if row.permission_mode:
                self.delivery.bypass = row.permission_mode == "bypassPermissions"
            if not past:
                self.prompts.read(row)
                self.delivery.read(row)
                if row.blocked and self.conversation.left_in_box:
                    self.feed.port.spawn(self._clear_box())
            if row.type == "assistant" and row.at - self.feed.agent.wrote_at > HEARD_EVERY:
                self.feed.update(wrote_at=row.at)
            self.on_row(row)
        if trouble := self.transcript.trouble:
            self.transcript.trouble = None
            self._not_understood("transcript", trouble)

    def _count_subagents(self) -> None:
        if self.transcript:
            subagent_tokens.count(self.feed, self.transcript.path)

    async def _clear_box(self) -> None:
        with suppress(NotNow):
            await take_back_prompt(self.feed, self.delivery, self.conversation.turns)

    def prepare(self, row: Row) -> Row:
        """For subclasses: a row as the conversation should see it."""
        return row

    def on_row(self, row: Row) -> None:
        """For subclasses: each row that was read, history included."""

    def report(self) -> None:
        """Gives the room the status that the evidence now shows, and journals our place in it."""
        if self._closed or not self.feed.agent.live:
            return
        session, turn = self.session, self.conversation.turns.latest
        if turn and (not session or session.idle_after(turn.started_at)):
            self.conversation.turns.confirm_stop("registry" if session else "hook")
        if session:
            self.conversation.receipts.report_commands(session)
        agent = self.feed.agent
        leading = agent.leads and any(a.live and a.team for a in self.feed.port.room.children(agent.key))
        reading = status_of(session, turn, self.feed.prompts(), leading=bool(leading))
        if (
            self._registry_unreadable and reading.status == "idle"
        ):  # it may be at a dialog, for all we can tell
            reading = Reading("unknown", "registry", "its registry file is not understood")
        self.feed.update(limit_dialog=self.dialogs.at_limit_dialog)
        if self.dialogs.at_limit_dialog:
            reading = Reading("idle", "pane", "API error: usage_limit")
        if reading.status == "idle":
            self._settle_between_turns()
        retry = self._retries.why if reading.status == "working" else ""
        self.feed.status(reading.status, reading.evidence, retry or reading.why, retrying=bool(retry))
        self._retries.check()
        self.dialogs.check()
        self.save()

    def _settle_between_turns(self) -> None:
        """Takes stock of what the last turn left behind: unfetched mail, background work and jobs."""
        session, turn = self.session, self.conversation.turns.latest
        just_ended = self.feed.agent.status != "idle"
        self.prompts.forget_calls()
        if just_ended:
            self._count_subagents()
        told = self.conversation.receipts.told
        if told and self._end_is_on_its_way():
            asyncio.get_running_loop().call_later(END_SECONDS, self.report)
        elif just_ended or told:
            self.delivery.unfetched(self.conversation.receipts.unfetched())
        if session and (just_ended or self._durable_jobs is None):
            self._durable_jobs = jobs.count_durable(session)
        self.feed.update(scheduled=self.conversation.session_jobs + (self._durable_jobs or 0))
        ended_at = turn.ended_at if turn and turn.ended_at else 0
        if session and session.idle_after(ended_at):
            has_shell = session.status == "shell"
            self.feed.update(background=max(1, self.feed.agent.background) if has_shell else 0)

    def _end_is_on_its_way(self) -> bool:
        """The registry can say idle just before the hook or the row that tells whether the turn failed."""
        session, turn = self.session, self.conversation.turns.latest
        if session is None or turn is None or turn.ended_at is not None:
            return False
        return 0 <= time.time() - session.since < END_SECONDS

    def save(self) -> None:
        saved = self.conversation.saved()
        saved["live_since"], saved["subagents"] = self.live_since, self.guards.subagents
        if self.transcript:
            saved["path"], saved["offset"] = str(self.transcript.path), self.transcript.offset
        if saved != self._saved:
            self._saved = saved
            self.feed.port.remember(PROGRESS.of(self.feed.agent.key), saved)

    def owns(self, hook: Hook) -> bool:
        """Its subagents' hooks and task completions too, unless the driver of a teammate claims one."""
        if hook.pid != self.pid or self._closed:
            return False
        if not hook.payload.get("agent_id") and hook.payload.get("hook_event_name") != "TaskCompleted":
            return True
        others = (each for each in self.feed.port.drivers() if each.feed.agent.role == "teammate")
        return not any(each.owns(hook) for each in others if isinstance(each, Driver) and each is not self)

    async def hook(self, hook: Hook) -> HookReply:
        try:
            event = Event.model_validate(hook.payload)
        except ValidationError as error:
            self._not_understood("hook", str(NotUnderstood(error)))
            return HookReply()
        if event.hook_event_name != "PermissionRequest":
            reply = self.on_event(event)
            self.report()
            if event.hook_event_name == "PreToolUse" and event.tool_name in TAKE_PASTES:
                await self.delivery.finish_typing()  # its dialog opens only once this hook returns
            return reply
        self.refresh()
        id = None
        if event.retried:
            if given := self.prompts.answered(event):
                return given
            id = await self._unsettled_call(event)
            if id is None:
                return HookReply()  # answered in the pane while no hub ran
        asyncio.get_running_loop().call_soon(self.report)
        try:
            return await self.prompts.ask(event, id)
        finally:
            self.report()

    async def _unsettled_call(self, event: Event) -> str | None:
        """The id of the tool call that a prompt is for, unless that has been answered in the pane."""
        for _ in range(CALL_LOOKS):
            if self.transcript:
                found = outage.find_call(self.transcript, event, self.live_since, self.prompts.waits_on)
                if found:
                    id, settled = found
                    return None if settled else id
            await asyncio.sleep(CALL_LOOK_EVERY)
            self.refresh()
        return None

    def on_event(self, event: Event) -> HookReply:
        """Takes in any hook but a prompt."""
        name, now = event.hook_event_name, time.time()
        if now - self.feed.agent.heard_at > HEARD_EVERY:
            self.feed.update(heard_at=now)
        if name == "UserPromptSubmit" and is_needless_continuation(self.feed.agent, event.prompt):
            return events.refuse_prompt(NOT_NEEDED)
        self.prompts.hear(event)
        if name == "SubagentStop":
            self._count_subagents()
        if event.agent_id is None:
            if name == "SessionStart":
                self._enter_session(event.session_id, Path(event.transcript_path))
            elif event.prompt_id and not self.conversation.turns.find(event.prompt_id):
                self.read_transcript()
            if event.context_window:
                self.feed.update(context_window=event.context_window.context_window_size)
            if event.permission_mode:
                self.delivery.bypass = event.permission_mode == "bypassPermissions"
            self.conversation.hear(event)
            submitted = name == "UserPromptSubmit" and self.conversation.prompt is not None
            held = self.feed.take_held() if submitted else None
            if held:
                self.conversation.carry(held.ids)
                return events.reply(name, additionalContext=self.delivery.as_context(held))
        return self.guards.hear(event, self.pid)

    async def deliver(self, parcel: Parcel) -> None:
        self._read_registry()
        await self.delivery.deliver(parcel, self.session)

    def carries(self, id: str) -> bool:
        return self.delivery.carries(id)

    async def recorded(self, parcel: Parcel) -> bool:
        return await self._mail_search.recorded(parcel, self.transcript, self.pid, self.session)

    async def answer(self, decision: Decision, answer: Answer) -> None:
        self.prompts.answer(decision, answer)

    async def release(self) -> None:
        self.prompts.release()

    async def interrupt(self) -> None:
        await interrupt(self.feed, self.delivery, self.conversation.turns)

    async def compact(self) -> None:
        try:
            await self.delivery.submit("/compact ", self.session)
        except NotNow as why:
            raise Refused(f"{self.feed.agent.name} cannot be compacted now: {why}") from None

    async def commands(self) -> list[SlashCommand]:
        return await self.delivery.commands(self.session)

    async def has_draft(self) -> bool:
        return self.feed.agent.pane is not None and (await self.delivery.look()).showing != "empty"

    def close(self) -> None:
        self._closed = True
        self.dialogs.close()
        self._retries.close()
        self.prompts.close()
        while self._unwatch:
            self._unwatch.popitem()[1]()

    def _watch(self, name: str, folder: Path, listener: Callable[[set[Path]], None]) -> None:
        stop_old_watch = self._unwatch.get(name)
        self._unwatch[name] = self.feed.port.watch(folder, listener)
        if stop_old_watch:
            stop_old_watch()

    def _registry_changed(self, paths: set[Path]) -> None:
        if not paths or self.session is None or any(path.name == f"{self.pid}.json" for path in paths):
            self.refresh()

    def _transcripts_changed(self, paths: set[Path]) -> None:
        if self.transcript and (not paths or self.transcript.path in paths):
            self.refresh()

    def _read_registry(self) -> None:
        try:
            session = registry.read(self.home, self.pid) if self.pid else None
        except NotUnderstood as error:
            self.session, self._registry_unreadable = None, True
            self._not_understood("registry", str(error))
            return
        before = self.session
        if session is None or session == before or (before is None and not session.process()):
            return
        self.session = session
        if before is None:
            self._registry_unreadable = False
            self.feed.port.clear("format_changed", self.feed.agent.key, about="registry")
            self.feed.update(version=session.version)
            untested = f"{session.version}; controlroom was tested with {TESTED_VERSION}"
            self.feed.detail("Claude Code", untested if session.version != TESTED_VERSION else None)
        if before is None or before.session_id != session.session_id:
            self._enter_session(session.session_id, None)

    def _enter_session(self, id: str, path: Path | None) -> None:
        known = self.feed.agent.session
        if known == id and self.transcript and not path:
            return
        if known and known != id and self.transcript:
            self.read_transcript()
            self.feed.note(f"session-{id}", "New conversation")
            self.feed.update(context_tokens=None)
        self.feed.update(session=id)
        cwd = self.session.cwd if self.session else self.feed.agent.cwd
        self.follow(path or transcript.locate(self.home, cwd, id))

    def _not_understood(self, what: str, cause: str) -> None:
        agent = self.feed.agent
        message = (
            f"The {what} of {agent.name} is in a form that controlroom does not understand ({cause}). "
            f"Upgrade controlroom, or use Claude Code {TESTED_VERSION}"
        )
        self.feed.port.alert(Alert(code="format_changed", message=message, agent=agent.key, about=what))
